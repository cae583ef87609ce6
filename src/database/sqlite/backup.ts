import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, lstatSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { badInput, conflict, Refusal } from "../../rules/input/refusal";
import { MIGRATIONS_TABLE } from "../migrations";

/** A copy holds webhooks' secrets and users' payloads. "wx" fails if the name is taken. */
const NEW_PRIVATE_FILE = { flag: "wx", mode: 0o600 };

function sync(file: string, flags: string): void {
  const descriptor = openSync(file, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function reading<T>(file: string, work: (connection: Sqlite.Database) => T): T {
  const connection = new Sqlite(file, { readonly: true, fileMustExist: true });
  try {
    return work(connection);
  } finally {
    connection.close();
  }
}

function copy(source: string, draft: string): void {
  reading(source, (connection) => {
    if (!connection.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(MIGRATIONS_TABLE))
      throw badInput("database", `${source} is not a Tickgate database. Name the gateway's with --database.`);
    writeFileSync(draft, "", NEW_PRIVATE_FILE);
    // This reads one snapshot. SQLite's backup API would start over whenever the gateway writes.
    connection.prepare("VACUUM INTO ?").run(draft);
  });
  const verdict = reading(draft, (connection) => connection.pragma("quick_check", { simple: true }));
  if (verdict !== "ok") throw new Error(`the copy is damaged: ${String(verdict)}`);
  sync(draft, "r+");
}

/** Copies a database, which may be in use, as of one moment. The target gets its name only once it is whole. */
export function backUp(source: string, target: string): void {
  if (!existsSync(source)) throw badInput("database", `there is no ${source}. Name the gateway's with --database.`);
  const folder = path.dirname(target);
  if (!existsSync(folder)) throw badInput("file", `there is no folder ${folder}. Create it first.`);
  if (lstatSync(target, { throwIfNoEntry: false }))
    throw conflict("file", `${target} exists already, and is left as it is. Choose a new name.`);
  const draft = `${target}.${randomUUID().slice(0, 8)}.partial`;
  try {
    copy(source, draft);
    // A rename would replace a file that has appeared meanwhile, so the name is taken first.
    writeFileSync(target, "", NEW_PRIVATE_FILE);
    renameSync(draft, target);
    if (process.platform !== "win32") sync(folder, "r");
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Error(`cannot back up ${source} to ${target}: ${(error as Error).message}.`, { cause: error });
  } finally {
    for (const leftover of [draft, `${draft}-journal`]) rmSync(leftover, { force: true });
  }
}
