import { all, raw, sql, useIndex, type Condition } from "../../sql";

/** The rows of a list that one index gives in order. */
export interface Scan {
  /** Another table that has the rows' ids. */
  table?: string;
  index?: string;
  where: Condition[];
  /** What the index cannot answer, so that every row has to be tried. Such a list is read in stretches of ids. */
  sieve?: Condition[];
}

/** Above this many scans, one walk down the table costs less than merging them. */
export const MOST_SCANS = 600;

export const rowsOf = (table: string, { table: other, index, where, sieve = [] }: Scan, ...bounds: Condition[]) =>
  sql`FROM ${raw(other ?? table)} ${index ? useIndex(index) : raw("")} WHERE ${all([...where, ...sieve, ...bounds])}`;
