import { findUnresolvedBetween } from "../../../database/queries/tasks";
import { Job, Tally } from "../../../entities";
import { UNRESOLVED_STATES } from "../../../rules/states/transitions";
import { isoTime } from "../../../rules/values/text";
import { audit } from "../../access/audit";
import type { Caller } from "../../access/caller";
import { findOwned, lockOwned } from "../../access/lookup";
import { nextToCut, placeCursor, resumeCutting, wakeCutter } from "../../jobs/cursor";
import { stopTasks } from "../../tasks/close-attempts";
import type { Store } from "../../transaction/store";
import type { Tx } from "../../transaction/tx";
import { requireTimed } from "./backfills";

/** For a job that is locked. Its unresolved tasks from there on are cancelled, since they are cut again. */
export async function moveCursor(tx: Tx, job: Job, to: number): Promise<void> {
  placeCursor(job, to);
  wakeCutter(tx, job);
  await tx.update(Job, [job], ["nextDataTime", "dueAt"]);
  const cutFrom = nextToCut(job, tx.now) ?? Number.MAX_SAFE_INTEGER;
  // A window that begins earlier, or reaches past the job's end, is not cut again whole, so it stays.
  const cutAgain = await findUnresolvedBetween(tx, job.id, cutFrom, job.endsAt ?? Number.MAX_SAFE_INTEGER);
  await stopTasks(tx, cutAgain, "CANCELLED", (task) => UNRESOLVED_STATES.includes(task.state));
  tx.changed(job, "UPDATED");
}

export function moveJobCursor(store: Store, caller: Caller, id: number, to: number): Promise<Job> {
  return store.transact(async (tx) => {
    const job = requireTimed(await lockOwned(tx, caller, Job, id));
    const from = job.nextDataTime;
    await moveCursor(tx, job, to);
    await audit(tx, caller, "moveJobCursor", job, { from: from === null ? null : isoTime(from), to: isoTime(to) });
    return job;
  });
}

export function resumeJob(store: Store, caller: Caller, id: number): Promise<Job> {
  return store.transact(async (tx) => {
    const job = await lockOwned(tx, caller, Job, id);
    if (job.trippedAt !== null) resumeCutting(tx, job);
    await tx.save(Job, Object.assign(job, { consecutiveErrors: 0, trippedAt: null, coolingSince: null }));
    tx.changed(job, "UPDATED");
    await audit(tx, caller, "resumeJob", job);
    return job;
  });
}

export function resetJobStats(store: Store, caller: Caller, id: number): Promise<Job> {
  return store.transact(async (tx) => {
    const job = await findOwned(tx, caller, Job, id);
    tx.changed(job, "UPDATED");
    await audit(tx, caller, "resetJobStats", job);
    const zero = { attempts: 0, errors: 0, itemsTotal: 0, itemsSucceeded: 0, busyMs: 0 };
    await tx.updateWhere(Tally, { subject: "JOB", subjectId: id }, zero);
    return job;
  });
}
