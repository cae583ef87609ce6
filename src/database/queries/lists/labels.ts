import type { LabelKind } from "../../../entities";
import { all, raw, sql, type Condition } from "../../sql";
import type { Scan } from "./scan";

const labelOf = (table: "tasks" | "runs", kind: LabelKind, label: string) =>
  sql`(SELECT 1 FROM labels own WHERE own.kind = ${kind} AND own.label = ${label} AND own.id = ${raw(table)}.id)`;

export const hasLabel: typeof labelOf = (...label) => sql`${labelOf(...label)} = 1`;
export const lacksLabel: typeof labelOf = (...label) => sql`${labelOf(...label)} IS NULL`;

/** Walks the rows that have a label. Unlike EXISTS, the subquery cannot be turned into a join that starts at the table. */
export const scanOfLabel = (table: "tasks" | "runs", kind: LabelKind, label: string, where: Condition[]): Scan => ({
  table: "labels",
  where: [sql`kind = ${kind} AND label = ${label}`],
  sieve: [sql`(SELECT 1 FROM ${raw(table)} WHERE ${raw(table)}.id = labels.id AND ${all(where)}) = 1`],
});
