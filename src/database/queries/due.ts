import type { Reader } from "../reader";
import { limitTo, raw, sql, useIndex, type Sql } from "../sql";
import type { EntityClass, Property } from "../table";

/** Goes after a condition, to leave out the rows on which a duty has just failed. */
export const except = (ids: readonly number[]): Sql => (ids.length === 0 ? raw("") : sql`AND id NOT IN ${ids}`);

export interface DueSearch {
  now: number;
  skipped: readonly number[];
  limit: number;
}

async function findDue(reader: Reader, rows: Sql, time: Sql, { now, skipped, limit }: DueSearch) {
  const from = sql`FROM ${rows} ${except(skipped)}`;
  const next = await reader.value(sql`SELECT ${time} ${from} ORDER BY ${time} LIMIT 1`);
  const due = sql`SELECT id ${from} AND ${time} <= ${now} ORDER BY ${time} ${limitTo(limit)}`;
  return { next, ids: next === null || next > now ? [] : await reader.values(due) };
}

export function findDueRows<T>(reader: Reader, entity: EntityClass<T>, property: Property<T>, search: DueSearch) {
  const table = reader.table(entity);
  const time = raw(table.column(property).name);
  return findDue(reader, sql`${raw(table.name)} WHERE ${time} IS NOT NULL`, time, search);
}

export const DELAYED_QUEUE = 0;
export const DELAYED_TASKS = sql`tasks ${useIndex("tasks_in_queue")} WHERE queue = ${DELAYED_QUEUE}`;

export const findDueDelayedTasks = (reader: Reader, search: DueSearch) =>
  findDue(reader, DELAYED_TASKS, raw("place"), search);
