import {
  getNullableType,
  isEnumType,
  isInputObjectType,
  isListType,
  typeFromAST,
  type GraphQLSchema,
  type GraphQLType,
  type OperationDefinitionNode,
} from "graphql";
import { isJsonObject, type Json } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { badInput, overLimit, quote } from "../../rules/input/refusal";

/** Far over any call's own limit: each of 1,000 reports may publish messages. */
const MOST_ITEMS = 100_000;

export type Variables = Readonly<Record<string, unknown>>;

/**
 * Refuses the variables that graphql-js would spend the heap on: it copies every item of a list, prints a whole object
 * for each unknown field in it, and compares an unknown word with every known one. Returns how many items
 * their lists hold.
 */
export function checkVariables(
  schema: GraphQLSchema,
  operation: OperationDefinitionNode,
  variables: Variables,
): number {
  let items = 0;
  const check = (field: string, declared: GraphQLType | undefined, value: Json | undefined): void => {
    if (typeof value !== "object" && !(typeof value === "string" && value.length > LIMITS.keyLength)) return;
    const type = getNullableType(declared);
    if (isListType(type)) {
      const list = Array.isArray(value) ? value : [value];
      if ((items += list.length) > MOST_ITEMS)
        throw overLimit(field, `makes the call's lists hold over ${MOST_ITEMS} items in all. Send fewer.`);
      for (const item of list) check(field, type.ofType, item);
    } else if (isEnumType(type) && value !== null) {
      throw badInput(field, `is not a value of ${type.name}.`);
    } else if (isInputObjectType(type) && Array.isArray(value)) {
      throw badInput(field, `has a list where a ${type.name} is due. Send an object.`);
    } else if (isInputObjectType(type) && isJsonObject(value)) {
      const fields = type.getFields();
      for (const name in value) {
        const known = fields[name];
        if (!known)
          throw badInput(
            field,
            `${type.name} has no field ${quote(name)}. It takes ${Object.keys(fields).join(", ")}.`,
          );
        check(name, known.type, value[name]);
      }
    }
  };
  for (const { variable, type } of operation.variableDefinitions ?? [])
    check(variable.name.value, typeFromAST(schema, type), variables[variable.name.value] as Json | undefined);
  return items;
}
