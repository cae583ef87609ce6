import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { createConnection } from "mysql2/promise";

declare const TEST_ENGINE: "sqlite" | "mysql";

/** The engine that this run of the suite is on. */
export const engine = TEST_ENGINE;

/** A connection of the test's own: to read the views, set up a rare state, or hold a lock. */
export interface SqlConnection {
  query(statement: string, parameters?: unknown[]): Promise<any>;
  close(): Promise<void>;
}

export interface TestDatabase {
  url: string;
  connect(): Promise<SqlConnection>;
  /** One statement, on a connection that lasts just as long. */
  query: SqlConnection["query"];
  drop(): Promise<void>;
}

async function connectMysql(uri: string): Promise<SqlConnection> {
  const connection = await createConnection({ uri, charset: "utf8mb4", decimalNumbers: true, dateStrings: true });
  return {
    query: async (statement, parameters) => (await connection.query(statement, parameters))[0],
    close: () => connection.end(),
  };
}

async function connectSqlite(file: string): Promise<SqlConnection> {
  const connection = new Sqlite(file);
  return {
    async query(statement, parameters = []) {
      const prepared = connection.prepare(statement);
      return prepared.reader ? prepared.all(parameters).map((row: any) => ({ ...row })) : prepared.run(parameters);
    },
    close: async () => void connection.close(),
  };
}

function once(connect: () => Promise<SqlConnection>): SqlConnection["query"] {
  return async (statement, parameters) => {
    const connection = await connect();
    return connection.query(statement, parameters).finally(() => connection.close());
  };
}

/** An empty database. On SQLite, it is in a new folder within the given one. */
export async function createDatabase(within = tmpdir()): Promise<TestDatabase> {
  if (engine === "sqlite") {
    const folder = mkdtempSync(path.join(within, "tickgate-"));
    const file = path.join(folder, "tickgate.db");
    const connect = () => connectSqlite(file);
    return {
      url: `sqlite:${file}`,
      connect,
      query: once(connect),
      drop: async () => rmSync(folder, { recursive: true, force: true }),
    };
  }
  const server = process.env.TICKGATE_TEST_DATABASE!;
  const name = `${process.env.TICKGATE_TEST_PREFIX}${randomUUID().slice(-12)}`;
  const onServer = once(() => connectMysql(server));
  await onServer(`CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(server), { pathname: `/${name}` }).href;
  const connect = () => connectMysql(url);
  return { url, connect, query: once(connect), drop: () => onServer(`DROP DATABASE ${name}`) };
}
