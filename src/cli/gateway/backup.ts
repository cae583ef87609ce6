import path from "node:path";
import { Command } from "commander";
import { IN_MEMORY, parseLocation } from "../../database/location";
import { badInput } from "../../rules/input/refusal";
import { readSettings } from "../../server/settings";
import { givenSettings, optionFor } from "./serve";

async function backup(file: string, flags: Record<string, string>): Promise<void> {
  const location = parseLocation(readSettings(givenSettings(flags)).database);
  if (location.engine !== "sqlite")
    throw badInput("database", "is on a MySQL server. Back it up with mysqldump --single-transaction.");
  if (location.file === IN_MEMORY) throw badInput("database", "is in a gateway's memory, and has no file to copy.");
  const { backUp } = await import("../../database/sqlite/backup.js");
  const target = path.resolve(file);
  backUp(location.file, target);
  console.log(`Backed up ${location.file} to ${target}`);
}

export function backupCommand(): Command {
  return new Command("backup")
    .description("copy a SQLite database, which may be in use, to a new file")
    .argument("<file>", "where the copy goes")
    .addOption(optionFor("database"))
    .action(backup);
}
