// A filter that few rows pass may have to try millions, and on SQLite nothing else runs during a statement.
import { BUDGETS } from "../../../rules";
import type { Reader } from "../../reader";
import { limitTo, raw, sql, type Condition } from "../../sql";
import { nextTurn } from "../../turn";
import { rowsOf, type Scan } from "./scan";

export const hasSieve = (scans: Scan[]): boolean => scans.some(({ sieve }) => sieve?.some(Boolean));

/**
 * Cuts the ids within `bounds` into ranges, in order, in each of which the scans try a bounded number of rows. All scans
 * share the ranges, so a row that moves from one scan to another meanwhile is still met once.
 */
export async function* stretchesOf(
  reader: Reader,
  table: string,
  scans: Scan[],
  { bounds = [], descending = false }: { bounds?: Condition[]; descending?: boolean } = {},
): AsyncGenerator<Condition[]> {
  const sign = descending ? -1 : 1;
  const past = (id: number) => (descending ? sql`id < ${id}` : sql`id > ${id}`);
  const upTo = (id: number) => (descending ? sql`id >= ${id}` : sql`id <= ${id}`);
  const share = Math.ceil(BUDGETS.triedRows / scans.length);
  const endOfShare = sql`ORDER BY id ${raw(descending ? "DESC" : "ASC")} ${limitTo(1)} OFFSET ${raw(String(share))}`;

  for (let from: number | null = null; ;) {
    const rest: Condition[] = [...bounds, from !== null && past(from)];
    const ends = await reader.rowsOfEach<{ id: number }>(
      scans.map((scan) => sql`SELECT id ${rowsOf(table, { ...scan, sieve: [] }, ...rest)} ${endOfShare}`),
    );
    if (ends.length === 0) {
      yield rest;
      return;
    }
    // Where one scan of many has all the rows, its share is a short way. So many ids cannot hold too many rows either.
    const least: number = from === null ? -Infinity : sign * from + BUDGETS.triedRows;
    from = sign * Math.max(Math.min(...ends.map(({ id }) => sign * id)), least);
    yield [...rest, upTo(from)];
    await nextTurn();
  }
}
