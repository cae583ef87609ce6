import { readFileSync } from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { createConnection } from "mysql2/promise";
import { afterTest } from "./cleanup";
import { createDatabase, engine, type TestDatabase } from "./database";

const fixture = (name: string) => readFileSync(path.join(__dirname, "../fixtures", name), "utf8");

/** When the dump was taken, and what the API read from it then. */
export const [{ now: DUMPED_AT }, ...READINGS] = fixture("initial.readings.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** A database as the first release left it, which no gateway has opened since. */
export async function restoreDump(): Promise<TestDatabase> {
  const database = await createDatabase();
  afterTest(() => database.drop());
  const dump = fixture(`initial.${engine}.sql`);
  if (engine === "sqlite") new Sqlite(database.url.slice("sqlite:".length)).exec(dump).close();
  else {
    const connection = await createConnection({ uri: database.url, multipleStatements: true });
    await connection.query(dump).finally(() => connection.end());
  }
  return database;
}
