// Decorators for a resolver class, each of which adds a field that the loaders resolve.
import { Ctx, FieldResolver, Root, type FieldOptions } from "type-graphql";
import type { EntityClass } from "../../database";
import type { Node, Row, Tally, TallySubject } from "../../entities";
import type { Context } from "../context/context";
import type { Loaders } from "../context/loaders";

function loadedField<T>(
  name: string,
  type: object,
  options: FieldOptions | undefined,
  load: (root: T, loaders: Loaders) => unknown,
) {
  return ({ prototype }: { prototype: object }) => {
    Object.assign(prototype, { [name]: (root: T, { loaders }: Context) => load(root, loaders) });
    Root()(prototype, name, 0);
    Ctx()(prototype, name, 1);
    FieldResolver(() => type, options)(prototype, name, {});
  };
}

/** The row whose id is the property `key`: for the field `job`, `jobId`. Unless it is nullable, a row that is gone is an error. */
export const Relation = (name: string, target: EntityClass<Row>, options?: FieldOptions, key = `${name}Id`) =>
  loadedField<Record<string, number>>(name, target, options, (root, loaders) =>
    loaders[options?.nullable ? "find" : "get"](target, root[key]!),
  );

/** A part of the tally of a job, backfill, worker or topic. */
export const Tallied = (name: string, type: object, read: (tally: Tally) => unknown, options?: FieldOptions) =>
  loadedField<Node>(name, type, options, async (node, loaders) =>
    read(await loaders.tally(node.nodeKind.toUpperCase() as TallySubject, node.id)),
  );
