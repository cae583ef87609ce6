import { all, raw, sql, useIndex, type Condition, type Sql } from "../../database/sql";
import type { EntityClass } from "../../database/table";
import type { Row } from "../../entities";
import { groupBy, idsOf } from "../../rules/values/lists";
import type { Context } from "../context";
import type { Batch } from "../loaders";
import { Page, pageSize, type TwoWayPageArgs } from "./connection";
import { decodeCursor, encodeCursor, type Place } from "./cursors";

/** A part of a list that one index gives in order. A list is the merge of its scans. */
export interface Scan {
  index?: string;
  where: Condition[];
}

export interface List<T> {
  entity: EntityClass<T>;
  order: "newest" | "oldest" | { by: keyof T & string };
  scans: Scan[];
  /** A cheaper way to the total than counting rows. */
  count?: () => Promise<number>;
}

/** A query with a slot to fill in, which tells its rows from those of the others in the same statement. */
type Slotted = (slot: Sql) => Sql;

/** The scans of every list that an operation asks for at one depth go in one statement. */
function together<R>(): Batch<Slotted[], R[]> {
  return async (reader, lists) => {
    const rows = await reader.rowsOfEach<R & { slot: number }>(
      lists.flatMap((queries, slot) => queries.map((query) => query(raw(`${slot} AS slot`)))),
    );
    const bySlot = groupBy(rows, (row) => row.slot);
    return new Map(lists.map((queries, slot) => [queries, bySlot.get(slot) ?? []]));
  };
}

const placesById = together<Place>();
const placesByName = together<Place>();
const counts = together<{ n: number }>();

function compare(a: Place, b: Place): number {
  return (a.name === b.name ? 0 : Buffer.compare(Buffer.from(a.name), Buffer.from(b.name))) || a.id - b.id;
}

export function keysetPage<T extends Row>({ reader, loaders }: Context, args: TwoWayPageArgs, list: List<T>): Page<T> {
  const { entity, order, scans } = list;
  const table = reader.table(entity);
  const size = pageSize(args);
  const [after, before] = [
    decodeCursor(table.name, "after", args.after),
    decodeCursor(table.name, "before", args.before),
  ];
  const by = typeof order === "object" ? order.by : null;
  const name = raw(by ? table.column(by).name : "''");
  const backwards = args.last != null;
  const descending = (order === "newest") !== backwards;

  const beyond = (place: Place | null, ascending: boolean) => {
    const past = raw(ascending ? ">" : "<");
    return (
      place &&
      (by
        ? sql`(${name} ${past} ${place.name} OR (${name} = ${place.name} AND id ${past} ${place.id}))`
        : sql`id ${past} ${place.id}`)
    );
  };
  const from = ({ index, where }: Scan, ...bounds: Condition[]) =>
    sql`FROM ${raw(table.name)} ${index ? useIndex(index) : raw("")} WHERE ${all([...where, ...bounds])}`;
  const sorting = raw([...(by ? ["name"] : []), "id"].map((key) => (descending ? `${key} DESC` : key)).join(", "));

  const read = async () => {
    const bounds = [beyond(after, order !== "newest"), beyond(before, order === "newest")];
    const queries = scans.map(
      (scan): Slotted =>
        (slot) =>
          sql`SELECT ${slot}, id, ${name} AS name ${from(scan, ...bounds)} ORDER BY ${sorting} LIMIT ${size + 1}`,
    );
    const found = (await loaders.load(by ? placesByName : placesById, queries)) ?? [];
    const places = found.sort((a, b) => (descending ? compare(b, a) : compare(a, b))).slice(0, size);
    const more = found.length > size;
    const nodes = await loaders.findAll(entity, idsOf(backwards ? places.reverse() : places));
    return {
      nodes,
      hasNextPage: (more && !backwards) || before !== null,
      hasPreviousPage: (more && backwards) || after !== null,
    };
  };
  const count = async () => {
    const found = await loaders.load(
      counts,
      scans.map(
        (scan): Slotted =>
          (slot) =>
            sql`SELECT ${slot}, COUNT(*) AS n ${from(scan)}`,
      ),
    );
    return (found ?? []).reduce((sum, { n }) => sum + n, 0);
  };
  return new Page(
    read,
    (row) => encodeCursor(table.name, { id: row.id, name: by ? String(row[by]) : "" }),
    list.count ?? count,
  );
}
