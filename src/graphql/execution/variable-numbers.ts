import {
  GraphQLFloat,
  GraphQLID,
  GraphQLInputObjectType,
  GraphQLList,
  GraphQLNonNull,
  typeFromAST,
  type GraphQLSchema,
  type GraphQLType,
  type OperationDefinitionNode,
} from "graphql";
import { isInteger } from "lossless-json";
import { JsonValue } from "../../entities/fields";
import { ExactNumber } from "../../rules/values/json";
import { badInput } from "../../rules/input/refusal";
import { cutText } from "../../rules/values/text";

type Holder = Record<string | number, unknown>;

function convert(field: string, type: GraphQLType, { text }: ExactNumber): string | number {
  if (type === GraphQLID && isInteger(text)) return text;
  if (type === GraphQLFloat && Number.isFinite(Number(text))) return Number(text);
  throw badInput(field, `is ${cutText(text, 140)}, which the type ${type.toString()} cannot hold.`);
}

function convertAt(holder: Holder, key: string | number, field: string, type: GraphQLType | undefined): void {
  const value = holder[key];
  if (typeof value !== "object" || value === null || !type || type === JsonValue) return;
  if (type instanceof GraphQLNonNull) convertAt(holder, key, field, type.ofType);
  else if (type instanceof GraphQLList) {
    if (!Array.isArray(value)) convertAt(holder, key, field, type.ofType);
    else for (let at = 0; at < value.length; at++) convertAt(value as object as Holder, at, field, type.ofType);
  } else if (value instanceof ExactNumber) holder[key] = convert(field, type, value);
  else if (type instanceof GraphQLInputObjectType && !Array.isArray(value)) {
    const fields = type.getFields();
    for (const name in value) convertAt(value as Holder, name, name, fields[name]?.type);
  }
}

/**
 * Only JSON keeps an ExactNumber. This replaces the others in the variables, as graphql-js reads the same literal: an ID
 * gets the digits, and a Float the nearest double. Every other type refuses it.
 */
export function convertExactNumbers(
  schema: GraphQLSchema,
  operation: OperationDefinitionNode,
  variables: Holder,
): void {
  for (const { variable, type } of operation.variableDefinitions ?? [])
    convertAt(variables, variable.name.value, variable.name.value, typeFromAST(schema, type));
}
