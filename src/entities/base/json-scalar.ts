import { GraphQLScalarType, Kind, type ValueNode } from "graphql";
import { numberOf, type Json } from "../../rules";

type Variables = Readonly<Record<string, unknown>> | null | undefined;

/** As in any GraphQL input, a variable that is not given leaves its field out, and is null in a list. */
function literalValue(node: ValueNode, variables: Variables): Json | undefined {
  switch (node.kind) {
    case Kind.NULL:
      return null;
    case Kind.STRING:
    case Kind.BOOLEAN:
      return node.value;
    case Kind.INT:
    case Kind.FLOAT:
      return numberOf(node.value);
    case Kind.LIST:
      return node.values.map((item) => literalValue(item, variables) ?? null);
    case Kind.OBJECT: {
      const fields = node.fields.map(({ name, value }) => [name.value, literalValue(value, variables)] as const);
      return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as Json;
    }
    case Kind.VARIABLE:
      return variables && Object.hasOwn(variables, node.name.value) ? (variables[node.name.value] as Json) : undefined;
    case Kind.ENUM:
      throw new TypeError(`${node.value} is not JSON. Put it in quotes.`);
  }
}

export const JsonValue = new GraphQLScalarType({
  name: "JSON",
  description: "Any JSON value.",
  parseValue: (value) => value,
  parseLiteral: literalValue,
});
