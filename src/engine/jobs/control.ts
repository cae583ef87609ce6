import { sql, useIndex } from "../../database/sql";
import { Job } from "../../entities";
import { isoTime } from "../../rules/values/text";
import { UNRESOLVED_STATES } from "../../rules/states/transitions";
import type { Caller } from "../access/caller";
import { findOwned, lockOwned } from "../access/lookup";
import { audit } from "../audit";
import type { Store } from "../store";
import { stopTasks } from "../tasks/finish";
import type { Tx } from "../tx";
import { requireTimed } from "./backfills";
import { nextToCut, placeCursor, resumeCutting, wakeCutter } from "./cursor";

/** For a job that is locked. Its unresolved tasks from there on are cancelled, since they are cut again. */
export async function moveCursor(tx: Tx, job: Job, to: number): Promise<void> {
  placeCursor(job, to);
  wakeCutter(tx, job);
  await tx.update(Job, [job], ["nextDataTime", "dueAt"]);
  const cutFrom = nextToCut(job, tx.now) ?? Number.MAX_SAFE_INTEGER;
  // A window that begins earlier, or reaches past the job's end, is not cut again whole, so it stays.
  const cutAgain = await tx.values(sql`SELECT id FROM tasks ${useIndex("tasks_by_state")}
      WHERE job_id = ${job.id} AND state IN ${UNRESOLVED_STATES} AND backfill_id IS NULL AND data_time >= ${cutFrom}
        AND COALESCE(data_end, data_time) <= ${job.endsAt ?? Number.MAX_SAFE_INTEGER}`);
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
    await tx.replace(Job, [Object.assign(job, { consecutiveErrors: 0, trippedAt: null, coolingSince: null })]);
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
    await tx.run(sql`UPDATE tallies SET attempts = 0, errors = 0, items_total = 0, items_succeeded = 0, busy_ms = 0
      WHERE subject = 'JOB' AND subject_id = ${id}`);
    return job;
  });
}
