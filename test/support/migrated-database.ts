import { readFileSync, writeFileSync } from "node:fs";
import { Database } from "../../src/database/database";
import { createDatabase, engine, type SqlConnection, type TestDatabase } from "./database";
import { scratchFolder } from "./scratch";
import spares from "./spares";
import { contentsOf } from "./tables";

/** A MySQL database, with what the migrations left in it. */
interface Spare {
  database: TestDatabase;
  shape: string;
  contents: Record<string, object[]>;
}

const fileOf = ({ url }: TestDatabase) => url.slice("sqlite:".length);

async function migrateNew(): Promise<TestDatabase> {
  const database = await createDatabase(scratchFolder());
  await (await Database.open(database.url)).close();
  return database;
}

async function copyOfTemplate(): Promise<TestDatabase> {
  if (spares.template === null) {
    const first = await migrateNew();
    spares.template = readFileSync(fileOf(first));
    return first;
  }
  const database = await createDatabase(scratchFolder());
  writeFileSync(fileOf(database), spares.template);
  return database;
}

/** Differs after a test has added, dropped or changed a table, column or trigger. */
async function shapeOf(connection: Pick<SqlConnection, "query">): Promise<string> {
  const parts = await connection.query(`
    SELECT CONCAT_WS(' ', table_name, column_name, column_type) AS part FROM information_schema.columns
    WHERE table_schema = DATABASE()
    UNION ALL SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = DATABASE()`);
  return JSON.stringify(parts.map(({ part }: any) => part).sort());
}

/** A gateway that was killed may have left a statement running. */
async function hangUpOthers(connection: SqlConnection): Promise<void> {
  const others = await connection.query(
    "SELECT id AS id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()",
  );
  for (const { id } of others) await connection.query(`KILL ${id}`).catch(() => undefined);
}

/** Puts back the rows and the ids that the migrations left. False if a test has changed more than those. */
async function reset({ database, shape, contents }: Spare): Promise<boolean> {
  const connection = await database.connect();
  try {
    await hangUpOthers(connection);
    if ((await shapeOf(connection)) !== shape) return false;
    // MySQL answers from a cache unless told otherwise. MariaDB has none, and skips the comment.
    await connection.query("/*!80000 SET information_schema_stats_expiry = 0 */");
    const counting = await connection.query(
      "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() AND auto_increment > 1",
    );
    for (const [table, rows] of Object.entries(contents)) {
      const hasCounted = counting.some(({ name }: any) => name === table);
      await connection.query(hasCounted ? `TRUNCATE ${table}` : `DELETE FROM ${table}`);
      for (const row of rows) await connection.query(`INSERT INTO ${table} SET ?`, [row]);
    }
    return true;
  } finally {
    await connection.close();
  }
}

async function newSpare(): Promise<Spare> {
  const database = await migrateNew();
  return { database, shape: await shapeOf(database), contents: await contentsOf(database) };
}

async function borrowSpare(): Promise<TestDatabase> {
  const spare: Spare = spares.databases.pop() ?? (await newSpare());
  const giveBack = async () => ((await reset(spare)) ? void spares.databases.push(spare) : spare.database.drop());
  return { ...spare.database, drop: giveBack };
}

/** A database as the migrations leave it. A Jest worker runs them once, and then copies or reuses the result. */
export const migratedDatabase = engine === "sqlite" ? copyOfTemplate : borrowSpare;
