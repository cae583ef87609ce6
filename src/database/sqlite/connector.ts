import { existsSync, mkdirSync, realpathSync } from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import type { DataSource } from "typeorm";
import { conflict } from "../../rules";
import type { Connector, Work } from "../connector";
import { IN_MEMORY, type SqliteLocation } from "../location";
import { UNWRITABLE } from "../trouble";
import { sqliteDialect } from "./dialect";

/**
 * Holds a lock that the operating system drops when the process dies. It is on a file of its own, so that backups
 * and SQL clients can still read the database.
 */
function lockFor(file: string): Sqlite.Database {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const holder = new Sqlite(`${existsSync(file) ? realpathSync(file) : file}-lock`, { timeout: 0 });
  try {
    holder.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return holder;
  } catch (error) {
    holder.close();
    if ((error as { code?: unknown }).code !== "SQLITE_BUSY") throw error;
    throw conflict(
      "database",
      `another gateway is using ${file}. SQLite serves one gateway: stop the other, or share a MySQL database.`,
    );
  }
}

export async function connectSqlite({ file }: SqliteLocation, dataSource: DataSource): Promise<Connector> {
  const holder = file === IN_MEMORY ? null : lockFor(file);
  try {
    await dataSource.initialize();
  } catch (error) {
    holder?.close();
    throw error;
  }

  // TypeORM has one connection here. A statement that ran during another's transaction would join it, and be
  // rolled back with it, so every read and write takes its turn.
  const runner = dataSource.createQueryRunner();
  let turn: Promise<unknown> = Promise.resolve();
  const use = <T>(work: Work<T>): Promise<T> => {
    const result = turn.then(() => work(runner));
    turn = result.catch(() => undefined);
    return result;
  };

  return {
    dataSource,
    dialect: sqliteDialect,
    warnings: [],
    use,
    useAlone: use,
    now: () => Date.now(),
    pulse: () => Promise.resolve(null),
    troubleOf(error) {
      const code = String((error as { code?: unknown }).code);
      return /^SQLITE_(FULL|IOERR|READONLY|BUSY|CANTOPEN|NOMEM)/.test(code) ? UNWRITABLE : null;
    },
    async close() {
      await use(() => dataSource.destroy());
      holder?.close();
    },
  };
}
