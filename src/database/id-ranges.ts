import { raw, sql, type Sql } from "./sql";

interface IdRange {
  first: number;
  last: number;
}

/** The ids as stretches with no gap, in order. */
export function rangesOf(ids: readonly number[]): IdRange[] {
  const ranges: IdRange[] = [];
  let range: IdRange | undefined;
  for (const id of new Float64Array(ids).sort()) {
    if (range && id <= range.last + 1) range.last = id;
    else ranges.push((range = { first: id, last: id }));
  }
  return ranges;
}

/** Rows that were made together are worked on together, and one range of an index costs half as much as a probe for each. */
export function among(column: string, ids: readonly number[]): Sql {
  const [range, ...others] = rangesOf(ids);
  if (!range || others.length > 0) return sql`${raw(column)} IN ${ids}`;
  return sql`${raw(column)} BETWEEN ${range.first} AND ${range.last}`;
}

export const idsFrom = (first: number, count: number): number[] => Array.from({ length: count }, (_, at) => first + at);
