import Sqlite from "better-sqlite3";
import { LRUCache } from "lru-cache";
import type { DataSourceOptions } from "typeorm";
import type { SqliteLocation } from "../location";
import { MIGRATIONS_TABLE } from "../migrations";

/** A prepared statement takes some tens of times the memory of its text. */
const PREPARED_CHARACTERS = 500_000;

/** TypeORM's own cache counts statements, whatever their size. */
function keepPrepared(connection: Sqlite.Database): void {
  const prepare = connection.prepare.bind(connection);
  const prepared = new LRUCache<string, Sqlite.Statement>({
    maxSize: PREPARED_CHARACTERS,
    sizeCalculation: (_, text) => text.length + 200,
    memoMethod: (text) => prepare(text),
  });
  Object.assign(connection, { prepare: (text: string) => prepared.memo(text) });
}

function prepareDatabase(connection: Sqlite.Database): void {
  // The journal mode is written to the file, and another program's is about to be refused untouched.
  const names = connection.prepare("SELECT name FROM sqlite_schema").pluck().all();
  if (names.length === 0 || names.includes(MIGRATIONS_TABLE)) connection.pragma("journal_mode = WAL");
  // In WAL mode the library's default is NORMAL, which can lose acknowledged commits in a power cut.
  connection.pragma("synchronous = FULL");
  connection.pragma("wal_autocheckpoint = 4000");
  connection.pragma("cache_size = -32000");
  connection.pragma("temp_store = MEMORY");
  // SQLite has the REGEXP operator, but leaves its function to the program.
  connection.function("regexp", { deterministic: true }, (pattern: string, text: string | null) =>
    text === null ? null : Number(new RegExp(pattern, "u").test(text)),
  );
  keepPrepared(connection);
}

export function sqliteOptions({ file }: SqliteLocation): DataSourceOptions {
  return { type: "better-sqlite3", driver: Sqlite, database: file, statementCacheSize: 0, prepareDatabase };
}
