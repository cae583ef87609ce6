import { countLists, readPages, type List } from "../../database";
import type { Row } from "../../entities";
import { idsOf } from "../../rules";
import type { Context } from "../context/context";
import { Page, pageSize, type TwoWayPageArgs } from "./connection";
import { decodeCursor, encodeCursor } from "./cursors";

/** The lists that an operation asks for at one depth are read together. `count` is a cheaper way to the total. */
export function keysetPage<T extends Row>(
  { reader, loaders }: Context,
  args: TwoWayPageArgs,
  list: List<T>,
  count = () => loaders.load(countLists, list),
): Page<T> {
  const { entity, order } = list;
  const { name } = reader.table(entity);
  const size = pageSize(args);
  const after = decodeCursor(name, "after", args.after);
  const before = decodeCursor(name, "before", args.before);
  const backwards = args.last != null;

  const read = async () => {
    const found = (await loaders.load(readPages, { list, after, before, backwards, limit: size + 1 })) ?? [];
    const ids = idsOf(found.slice(0, size));
    const more = found.length > size;
    return {
      nodes: await loaders.findAll(entity, backwards ? ids.reverse() : ids),
      hasNextPage: (more && !backwards) || before !== null,
      hasPreviousPage: (more && backwards) || after !== null,
    };
  };
  const cursorOf = (row: T) =>
    encodeCursor(name, { id: row.id, name: typeof order === "object" ? String(row[order.by as keyof T]) : "" });
  return new Page(read, cursorOf, async () => (await count()) ?? 0);
}
