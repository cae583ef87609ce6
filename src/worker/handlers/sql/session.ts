import type { SslOptions } from "mysql2";
import { finalFailure } from "../../runtime/task-failure";

export type Value = string | number | bigint | Uint8Array | null;
export type Row = Record<string, Value>;
export type Engine = "sqlite" | "mysql";

export interface MysqlAddress {
  engine: "mysql";
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  socketPath?: string;
  /** The driver's own `ssl` option. */
  tls: SslOptions | false;
  allowPublicKeyRetrieval: boolean;
}

export interface SqlConnection {
  address: MysqlAddress | { engine: "sqlite"; file: string };
  /** The zone in which the database keeps its times, if not UTC. */
  timezone?: string;
  /** Says which of the URL's options would fix a failure to connect, if any would. */
  loginAdvice?: (error: Error & { code?: string }) => string | undefined;
}

/** One task's connection. Every call rejects once the task is stopped. */
export interface Session {
  readonly engine: Engine;
  begin(): Promise<void>;
  commit(): Promise<void>;
  /** Returns how many rows the statement changed. */
  execute(sql: string, values: Value[]): Promise<number>;
  /** Runs an INSERT, and fails if the server says that it stored other values. */
  insert(sql: string, values: Value[]): Promise<void>;
  /** Runs a query once, and holds no more than a page of its rows at a time. */
  pages(sql: string, values: Value[], size: number): AsyncIterable<Row[]>;
  /** Rolls back what is not committed. */
  close(): Promise<void>;
}

/** For a query about a table's structure, which has few rows. */
export async function allRows(session: Session, sql: string): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const page of session.pages(sql, [], 1000)) rows.push(...page);
  return rows;
}

/** A row holds one value for each name, so a join's second `id` would take the place of its first. */
export function checkColumns(names: string[]): void {
  const twice = names.find((name, at) => names.indexOf(name) < at);
  if (twice !== undefined)
    throw finalFailure("BAD_COLUMNS", `The query has two columns named ${twice}. Rename one with AS, or leave it out.`);
}

/** A race against one long-lived promise would keep every result in memory, so each call listens by itself. */
export function untilAborted<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort);
    void call()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
