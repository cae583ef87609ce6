// The program that holds one task's SQLite connection, and answers the requests of sqlite-session.ts in turn.
import Sqlite from "better-sqlite3";
import { Page } from "./page";
import type { Row, Value } from "./session";

export type Request =
  | { action: "execute"; sql: string; values: Value[] }
  | { action: "open"; sql: string; values: Value[] }
  | { action: "read"; size: number }
  | { action: "close" };

export type Answer = { result: unknown } | { error: { message: string; code?: string } };

const BUSY_MS = 5 * 60_000;

let database: Sqlite.Database | undefined;
let rows: Iterator<Row> | undefined;
let prepared: Sqlite.Statement | undefined;

function prepare(sql: string): Sqlite.Statement {
  if (!database) {
    database = new Sqlite(process.argv[2], { timeout: BUSY_MS }).defaultSafeIntegers();
    // The task is reported as done after the commit, so the commit must outlast a power cut.
    database.pragma("synchronous = FULL");
  }
  return prepared?.source === sql ? prepared : (prepared = database.prepare(sql));
}

/** The driver binds every number as a REAL, which a TEXT column would keep as "7.0", and refuses one past 64 bits. */
const bound = (values: Value[]) =>
  values.map((value) => {
    if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? value : String(value);
    return Number.isSafeInteger(value) ? BigInt(value as number) : value;
  });

/** Returns how many rows it changed. The driver's `run` stops at a statement's first row, which may not be its end. */
function execute(sql: string, values: Value[]): number {
  const statement = prepare(sql);
  if (statement.reader && statement.readonly) for (const row of statement.iterate(bound(values))) void row;
  // Such as incremental_vacuum, which frees one page for each of its empty rows.
  else if (/^\s*PRAGMA\b/i.test(sql)) statement.database.exec(sql);
  else return statement.run(bound(values)).changes;
  return 0;
}

function carryOut(request: Request): unknown {
  if (request.action === "execute") return execute(request.sql, request.values);
  if (request.action === "open") {
    const query = prepare(request.sql);
    rows = query.iterate(bound(request.values)) as Iterator<Row>;
    return query.columns().map(({ name }) => name);
  }
  if (request.action === "close") return process.disconnect();
  const page = new Page(request.size);
  while (!page.full) {
    const next = rows!.next();
    if (next.done) break;
    page.add(next.value);
  }
  return { rows: page.rows, full: page.full };
}

function answer(request: Request): Answer {
  try {
    return { result: carryOut(request) };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { error: { message, code } };
  }
}

// A service manager signals every process of a service, and it is for the worker to say when a task's time is up.
process.on("SIGTERM", () => {});
process.on("message", (request: Request) => process.send!(answer(request), () => {}));
process.on("disconnect", () => {
  rows?.return?.();
  database?.close();
});
