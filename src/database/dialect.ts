import type { QueryResult } from "typeorm";
import type { Parameter, Spelling, Sql } from "./sql";

/** One column of a batch of rows. Most hold the same value in every row, and are sent once. */
export interface BatchColumn {
  name: string;
  values: Parameter[];
  varies: boolean;
}

export interface Dialect extends Spelling {
  /** Whether transactions take turns, and so become visible in the order of their ids. */
  readonly singleWriter: boolean;
  /** A query for many rows, in the form that the driver reads fastest. `rowsIn` and `cellKey` take its result apart. */
  select(cells: Sql, from: Sql): Sql;
  /** One of those cells, where it is not a plain column. */
  cell(name: string, expression: Sql): Sql;
  rowsIn(result: unknown[]): unknown[];
  cellKey(column: string, position: number): string | number;
  /** A condition on the primary key. Batches are mostly consecutive ids, which a range reads faster than a list does. */
  hasId(ids: readonly number[]): Sql;
  insert(table: string, columns: BatchColumn[], count: number): Sql;
  /** Ends an insert whose ids are wanted. */
  askForIds(count: number): string;
  /** The ids of the rows just inserted, in their order. */
  insertedIds(result: QueryResult, count: number): number[];
  update(table: string, ids: number[], columns: BatchColumn[]): Sql;
  delete(table: string, ids: readonly number[]): Sql;
  /** Opens the assignments for a row that exists already. */
  readonly onConflict: string;
  /** In those assignments: the value that would have been inserted. */
  incoming(column: string): string;
}
