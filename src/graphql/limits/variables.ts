import {
  getNullableType,
  GraphQLFloat,
  GraphQLID,
  isEnumType,
  isInputObjectType,
  isListType,
  typeFromAST,
  type GraphQLSchema,
  type GraphQLType,
  type OperationDefinitionNode,
} from "graphql";
import { isInteger } from "lossless-json";
import { JsonValue } from "../../entities";
import {
  badInput,
  cutText,
  ExactNumber,
  isJsonObject,
  LIMITS,
  overLimit,
  quote,
  Refusal,
  type Json,
} from "../../rules";

/** Far over any call's own limit: each of 1,000 reports may publish messages. */
const MOST_ITEMS = 100_000;

export type Variables = Readonly<Record<string, unknown>>;

/** Only JSON keeps an ExactNumber. As in a literal, an ID gets its digits, and a Float the nearest double. */
function convert(field: string, type: GraphQLType, { text }: ExactNumber): string | number {
  if (type === GraphQLID && isInteger(text)) return text;
  if (type === GraphQLFloat && Number.isFinite(Number(text))) return Number(text);
  throw badInput(field, `is ${cutText(text, 140)}, which the type ${type.toString()} cannot hold.`);
}

/**
 * Refuses the variables that graphql-js would spend the heap on: it copies every item of a list, prints a whole object
 * for each unknown field in it, and compares an unknown word with every known one. It converts their exact numbers in
 * place, and returns how many items their lists hold.
 */
export function checkVariables(
  schema: GraphQLSchema,
  operation: OperationDefinitionNode,
  variables: Variables,
): number {
  let items = 0;
  /** The way to the value that is being checked. */
  const path: (string | number)[] = [];
  const checkAt = (key: string | number, field: string, type: GraphQLType | undefined, value: Json): Json => {
    path.push(key);
    const checked = check(field, type, value);
    path.pop();
    return checked;
  };
  const check = (field: string, declared: GraphQLType | undefined, value: Json): Json => {
    if (typeof value !== "object" && !(typeof value === "string" && value.length > LIMITS.keyLength)) return value;
    const type = getNullableType(declared);
    if (!type || type === JsonValue) return value;
    if (isListType(type)) {
      if ((items += Array.isArray(value) ? value.length : 1) > MOST_ITEMS)
        throw overLimit(field, `makes the call's lists hold over ${MOST_ITEMS} items in all. Send fewer.`);
      return Array.isArray(value)
        ? value.map((item, at) => checkAt(at, field, type.ofType, item))
        : check(field, type.ofType, value);
    }
    if (value instanceof ExactNumber) return convert(field, type, value);
    if (isEnumType(type) && value !== null) throw badInput(field, `is not a value of ${type.name}.`);
    if (!isInputObjectType(type)) return value;
    if (Array.isArray(value)) throw badInput(field, `has a list where a ${type.name} is due. Send an object.`);
    if (!isJsonObject(value)) return value;
    const fields = type.getFields();
    for (const name in value) {
      const known = fields[name];
      if (!known)
        throw badInput(field, `${type.name} has no field ${quote(name)}. It takes ${Object.keys(fields).join(", ")}.`);
      value[name] = checkAt(name, name, known.type, value[name]!);
    }
    return value;
  };
  const given = variables as Record<string, Json>;
  try {
    for (const { variable, type } of operation.variableDefinitions ?? []) {
      const name = variable.name.value;
      if (Object.hasOwn(given, name)) given[name] = checkAt(name, name, typeFromAST(schema, type), given[name]!);
    }
  } catch (error) {
    if (error instanceof Refusal && path.length > 1)
      error.message += ` It is at ${path.join(".").replace(/\.(\d+)/g, "[$1]")}.`;
    throw error;
  }
  return items;
}
