import { Kind, type GraphQLResolveInfo } from "graphql";

/** Whether the field that is being resolved is asked for these of its own fields, and no others. A fragment counts as another. */
export const selectsOnly = ({ fieldNodes }: GraphQLResolveInfo, names: readonly string[]): boolean =>
  fieldNodes.every(({ selectionSet }) =>
    selectionSet?.selections.every(
      (selection) => selection.kind === Kind.FIELD && names.includes(selection.name.value),
    ),
  );
