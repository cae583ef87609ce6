import { getNamedType, getNullableType, isLeafType, isListType, isObjectType, type GraphQLSchema } from "graphql";
import type { Context } from "../context/context";

/** The estimate has to guess the length of a list that takes no size, so such lists are counted as they are read. */
export function withCountedLists(schema: GraphQLSchema): GraphQLSchema {
  const types = Object.values(schema.getTypeMap())
    .filter(isObjectType)
    .filter(({ name }) => !/^__|^Mutation$|Connection$/.test(name));
  for (const field of types.flatMap((type) => Object.values(type.getFields()))) {
    const { resolve, type } = field;
    if (!resolve || !isListType(getNullableType(type)) || isLeafType(getNamedType(type))) continue;
    field.resolve = (source, args, context: Context, info) => {
      const counted = (list: unknown) => (Array.isArray(list) ? context.budget.admit(list) : list);
      const list = resolve(source, args, context, info);
      return list instanceof Promise ? list.then(counted) : counted(list);
    };
  }
  return schema;
}
