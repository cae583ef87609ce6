import type { BatchColumn, Dialect } from "../dialect";
import { among, idsFrom } from "../id-ranges";
import { join, raw, sql, type Sql } from "../sql";

/**
 * A batch travels as one JSON parameter, so that its statement has the same text, and stays prepared, at any size.
 * Gives the table to select from, and an expression for each column.
 */
function unpack(columns: BatchColumn[], count: number): { source: Sql; expressions: Sql[] } {
  const varying = columns.filter((column) => column.varies);
  const only = varying.length === 1 ? varying[0] : undefined;
  const rows = only?.values ?? Array.from({ length: count }, (_, at) => varying.map((column) => column.values[at]));
  const expressions = columns.map((column) => {
    if (!column.varies) return sql`${column.values[0] ?? null}`;
    return raw(only ? "batch.value" : `batch.value ->> ${varying.indexOf(column)}`);
  });
  return { source: sql`jsonb_each(${JSON.stringify(rows)}) batch`, expressions };
}

const hasId = (ids: readonly number[]): Sql => among("id", ids);

export const sqliteDialect: Dialect = {
  singleWriter: true,

  list: (values) =>
    values.length === 0
      ? raw("(NULL)")
      : values.length <= 4
        ? sql`(${join(values)})`
        : sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`,

  lock: () => "",

  useIndex: (name) => (name === "PRIMARY" ? "NOT INDEXED" : `INDEXED BY ${name}`),

  // With a bare parameter there, SQLite plans the statement anew each time that it runs.
  limit: "LIMIT +",

  // The driver builds a row cell by cell, which takes five times as long as parsing all of them from one JSON text.
  select: (cells, from) =>
    sql`SELECT group_concat(packed) AS packed FROM (SELECT json_array(${cells}) AS packed FROM ${from})`,

  cell: (_name, expression) => expression,

  rowsIn: (result) =>
    JSON.parse(`[${(result as { packed: string | null }[]).flatMap((row) => row.packed ?? []).join()}]`) as unknown[],

  cellKey: (_column, position) => position,

  hasId,

  insert(table, columns, count) {
    const into = raw(`INSERT INTO ${table} (${columns.map((column) => column.name).join(", ")})`);
    if (count === 1) return sql`${into} VALUES (${join(columns.map(({ values }) => values[0] ?? null))})`;
    const { source, expressions } = unpack(columns, count);
    // Without a WHERE, an ON CONFLICT that follows would read as a join's ON.
    return sql`${into} SELECT ${join(expressions)} FROM ${source} WHERE true`;
  },

  askForIds: () => "",

  insertedIds: (result, count) => idsFrom(Number(result.raw) - count + 1, count),

  update(table, ids, columns) {
    const { source, expressions } = unpack([...columns, { name: "id", values: ids, varies: true }], ids.length);
    const id = join(expressions.splice(-1));
    const assignments = join(expressions.map((value, at) => sql`${raw(columns[at]?.name ?? "")} = ${value}`));
    // Any error rolls the whole transaction back, so the statement need not keep a journal of its own to undo itself.
    const update = sql`UPDATE OR FAIL ${raw(table)} NOT INDEXED SET ${assignments}`;
    if (!columns.some((column) => column.varies)) return sql`${update} WHERE ${hasId(ids)}`;
    return sql`${update} FROM ${source} WHERE ${raw(table)}.id = ${id}`;
  },

  delete: (table, ids) => sql`DELETE FROM ${raw(table)} WHERE ${hasId(ids)}`,

  onConflict: "ON CONFLICT DO UPDATE SET",

  incoming: (column) => `excluded.${column}`,
};
