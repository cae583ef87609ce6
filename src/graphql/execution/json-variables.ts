import {
  getNamedType,
  isInputObjectType,
  Kind,
  parseType,
  typeFromAST,
  TypeInfo,
  visit,
  visitWithTypeInfo,
  type ConstValueNode,
  type DocumentNode,
  type GraphQLSchema,
  type OperationDefinitionNode,
  type VariableDefinitionNode,
  type VariableNode,
} from "graphql";
import { DateTime, JsonValue } from "../../entities";
import type { Variables } from "../limits/variables";

export interface Call {
  document: DocumentNode;
  variableValues: Variables;
}

/** No document can hold this name, because it has a space. */
const twinName = (name: string) => `${name} json`;

const twinOf = (variable: VariableNode): VariableNode => ({
  ...variable,
  name: { kind: Kind.NAME, value: twinName(variable.name.value) },
});

const quoteEnums = (value: ConstValueNode): ConstValueNode =>
  visit(value, { EnumValue: (node) => ({ ...node, kind: Kind.STRING }) });

const defineTwin = ({ variable, defaultValue }: VariableDefinitionNode): VariableDefinitionNode => ({
  kind: Kind.VARIABLE_DEFINITION,
  variable: twinOf(variable),
  type: parseType(JsonValue.name),
  defaultValue: defaultValue && quoteEnums(defaultValue),
});

/**
 * Gives what to execute, so that a variable inside a JSON literal stands for the JSON that was sent. graphql-js would put
 * in what a resolver gets: milliseconds for a DateTime, and an input object with its defaults. So each such variable gets
 * a twin of the type JSON, with the same value, and the literals use the twin.
 */
export function keepVariablesAsSent(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
): (variables: Variables) => Call {
  const definitions = operation.variableDefinitions ?? [];
  const converted = definitions.filter(({ type }) => {
    const named = getNamedType(typeFromAST(schema, type));
    return named === DateTime || isInputObjectType(named);
  });
  const twins = new Map<string, VariableDefinitionNode>();
  const types = new TypeInfo(schema);
  const byName = new Map(converted.map((definition) => [definition.variable.name.value, definition]));
  const Variable = {
    leave(variable: VariableNode) {
      const definition = byName.get(variable.name.value);
      // In a valid document, only a place inside a JSON literal has no type.
      if (!definition || types.getInputType()) return undefined;
      twins.set(variable.name.value, definition);
      return twinOf(variable);
    },
  };
  const edited = byName.size > 0 ? visit(document, visitWithTypeInfo(types, { Variable })) : document;
  if (twins.size === 0) return (variableValues) => ({ document, variableValues });

  const variableDefinitions = [...definitions, ...Array.from(twins.values(), defineTwin)];
  const at = document.definitions.indexOf(operation);
  const twinned = { ...(edited.definitions[at] as OperationDefinitionNode), variableDefinitions };
  const rewritten = { ...edited, definitions: edited.definitions.with(at, twinned) };
  return (variables) => {
    const given = [...twins.keys()].filter((name) => Object.hasOwn(variables, name));
    const values = Object.fromEntries(given.map((name) => [twinName(name), variables[name]]));
    return { document: rewritten, variableValues: { ...variables, ...values } };
  };
}
