import { finalFailure, TaskFailure } from "../../runtime/task-failure";
import { type Adapter, readAdapters } from "./columns";
import { allRows, type Engine, type Row, type Session, type Value } from "./session";

/** Under SQLite's 32,766 parameters, and under MariaDB's default packet of 16 MB at three bytes a character. */
const STATEMENT_VALUES = 30_000;
const STATEMENT_LENGTH = 4_000_000;

/** Both engines read backticks, and SQLite never mistakes them for a string. */
const quoted = (name: string) => `\`${name.replaceAll("`", "``")}\``;

const quotedTable = (table: string) => table.split(".").map(quoted).join(".");

/** SQLite refuses a key that the table lacks. MySQL is never told the key, and would repeat rows or merge them. */
async function checkUniqueKey(session: Session, table: string, key: string[]): Promise<void> {
  if (session.engine !== "mysql" || key.length === 0) return;
  const parts = await allRows(session, `SHOW INDEX FROM ${quotedTable(table)}`);
  const unique = parts.filter((part) => Number(part.Non_unique) === 0);
  const asSet = (columns: unknown[]) =>
    columns
      .map((column) => String(column).toLowerCase())
      .sort()
      .join();
  const columnsOf = (index: Row) =>
    unique.filter((part) => part.Key_name === index.Key_name).map((part) => part.Column_name);
  if (unique.some((index) => asSet(columnsOf(index)) === asSet(key))) return;
  const message = `The table ${table} has no PRIMARY KEY or UNIQUE index on just ${key.join(", ")}. Add one, or change key.`;
  throw new TaskFailure(message, { code: "BAD_KEY" });
}

function onConflict(engine: Engine, key: string[], columns: string[]): string {
  if (key.length === 0) return "";
  const incoming = (column: string) => (engine === "mysql" ? `VALUES(${column})` : `excluded.${column}`);
  const assignments = columns.map((column) => `${column} = ${incoming(column)}`).join(", ");
  if (engine === "mysql") return ` ON DUPLICATE KEY UPDATE ${assignments}`;
  return ` ON CONFLICT (${key.map(quoted).join(", ")}) DO UPDATE SET ${assignments}`;
}

export interface Table {
  session: Session;
  name: string;
  key: string[];
  adapters: Map<string, Adapter | undefined>;
  /** How many of one statement's warnings the server keeps. */
  keptWarnings: number;
}

/** A server keeps as few as 64, and harmless ones could hide the rest. MySQL lets only an administrator ask for more. */
async function keepWarnings(session: Session): Promise<number> {
  if (session.engine !== "mysql") return Infinity;
  await session.execute(`SET max_error_count = ${2 * STATEMENT_VALUES}`, []).catch((error: { code?: string }) => {
    if (error.code !== "ER_SPECIFIC_ACCESS_DENIED_ERROR") throw error;
  });
  const [setting] = await allRows(session, "SELECT @@max_error_count AS kept");
  return Number(setting?.kept);
}

export async function openTable(
  session: Session,
  name: string,
  key: string[],
  warn: (line: string) => void,
): Promise<Table> {
  await checkUniqueKey(session, name, key);
  const adapters = await readAdapters(session, name.split(".").map(quoted), warn);
  return { session, name, key, adapters, keptWarnings: await keepWarnings(session) };
}

/** Writes rows to the columns of the same names. With a key, a row that is there already is brought up to date. */
export async function insertRows(target: Table, rows: Row[]): Promise<void> {
  const { session, name: table, key, adapters, keptWarnings } = target;
  const names = Object.keys(rows[0] ?? {});
  const missing = key.find((column) => !names.some((name) => name.toLowerCase() === column.toLowerCase()));
  if (missing !== undefined)
    throw finalFailure("BAD_KEY", `The key's column ${missing} is not among those selected: ${names.join(", ")}.`);
  const columns = names.map(quoted);
  const opening = `INSERT INTO ${quotedTable(table)} (${columns.join(", ")}) VALUES `;
  const tuple = `(${columns.map(() => "?").join(", ")})`;

  const adapterOf = names.map((name) => adapters.get(name.toLowerCase()));
  // There is room for a warning about each value, and about each column's VALUES().
  const mostValues = Math.min(STATEMENT_VALUES, keptWarnings - names.length);

  let values: Value[] = [];
  let length = 0;
  for (const [at, row] of rows.entries()) {
    for (const [column, name] of names.entries()) {
      const value = row[name] ?? null;
      values.push(adapterOf[column]?.(value) ?? value);
      if (typeof value === "string" || value instanceof Uint8Array) length += value.length;
    }
    if (at < rows.length - 1 && values.length + names.length <= mostValues && length < STATEMENT_LENGTH) continue;
    const tuples = Array<string>(values.length / names.length).fill(tuple);
    await session.insert(opening + tuples.join(", ") + onConflict(session.engine, key, columns), values);
    [values, length] = [[], 0];
  }
}
