import { In } from "typeorm";
import { build, type Reader } from "../../database";
import { App, Task, type Job, type Tally } from "../../entities";
import { distinct, fillTemplates, pluck, type Window } from "../../rules";
import type { Tx } from "../transaction/tx";

export function windowTask(tx: Tx, job: Job, { start, end }: Window): Task {
  return build(Task, {
    appId: job.appId,
    jobId: job.id,
    priority: job.priority,
    payload: fillTemplates(job.payload, { start, end: end ?? start }, job.timezone),
    dataTime: start,
    dataEnd: end,
    availableAt: tx.now,
    createdAt: tx.now,
  });
}

/** How many windows may be cut. Running tasks count, since each may come back to wait. A tripped job needs one, to probe with. */
export function roomFor({ trippedAt }: Job, { pending, running }: Tally, backlog: number): number {
  return Math.max((trippedAt === null ? backlog : 1) - pending - running, 0);
}

export async function enabledApps(reader: Reader, owners: readonly { appId: number }[]): Promise<Set<number>> {
  return new Set(await reader.findIds(App, { id: In(distinct(pluck(owners, "appId"))), enabled: true }));
}
