import {
  coerceInputValue,
  getNullableType,
  getOperationAST,
  isInputObjectType,
  isListType,
  parseType,
  typeFromAST,
  visit,
  type GraphQLInputType,
  type GraphQLSchema,
} from "graphql";
import { mapInTurns } from "../../database";
import { JsonValue } from "../../entities";
import { isJsonObject, type Json } from "../../rules";
import type { Variables } from "../limits/variables";
import type { Call } from "./json-variables";

/** What `coerceInputValue` gives, but the items of a list take turns, be it the value itself or one of its fields. */
async function coerce(value: unknown, declared: GraphQLInputType): Promise<unknown> {
  const type = getNullableType(declared);
  if (isListType(type) && Array.isArray(value)) return mapInTurns(value, (item) => coerceInputValue(item, type.ofType));
  if (!isInputObjectType(type) || !isJsonObject(value as Json)) return coerceInputValue(value, declared);
  const lists = Object.values(type.getFields()).filter(
    (field) => isListType(getNullableType(field.type)) && Array.isArray((value as Variables)[field.name]),
  );
  const emptied = Object.fromEntries(lists.map(({ name }) => [name, []]));
  const coerced = coerceInputValue({ ...(value as Variables), ...emptied }, type) as Record<string, unknown>;
  for (const { name, type } of lists) coerced[name] = await coerce((value as Variables)[name], type);
  return coerced;
}

/**
 * graphql-js coerces all variables in one turn, which takes seconds for the longest lists. This does it beforehand, and
 * declares them as JSON, which passes as it is. One that does not fit is left for graphql-js to refuse.
 */
export async function coerceInTurns(
  schema: GraphQLSchema,
  { document, variableValues }: Call,
  operationName?: string,
): Promise<Call> {
  const values = { ...variableValues };
  const done = new Set<unknown>();
  for (const definition of getOperationAST(document, operationName)?.variableDefinitions ?? []) {
    const name = definition.variable.name.value;
    if (!Object.hasOwn(values, name)) continue;
    try {
      values[name] = await coerce(values[name], typeFromAST(schema, definition.type) as GraphQLInputType);
      done.add(definition);
    } catch {
      return { document, variableValues };
    }
  }
  const type = parseType(JsonValue.name);
  return {
    variableValues: values,
    document: visit(document, { VariableDefinition: (node) => done.has(node) && { ...node, type } }),
  };
}
