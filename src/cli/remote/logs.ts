import { follow } from "./follow";
import { asText, LogPrinter } from "./log-printer";
import { endWithReader } from "./output";
import { type Flags, Session } from "../api/session";
import { readId } from "./targets";

export interface LogFlags extends Flags {
  tail?: number;
  follow?: boolean;
}

export async function logs(id: string, flags: LogFlags): Promise<void> {
  const target = readId(id, ["run", "task"]);
  const session = new Session(flags);
  const log = new LogPrinter(session, target, process.stdout, flags.json ? JSON.stringify : asText);
  endWithReader();
  if (flags.tail !== undefined) await log.keepLast(flags.tail);
  await (flags.follow ? follow(session, log, session.persist()) : log.catchUp());
}
