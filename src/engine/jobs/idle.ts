import { sql, useIndex, type Sql } from "../../database/sql";
import { Job } from "../../entities";
import { SECOND } from "../../rules/time/durations";
import { chunks, earliest, idsOf, required } from "../../rules/values/lists";
import { quote } from "../../rules/input/refusal";
import { readTallies } from "../counts/tallies";
import type { Store } from "../store";
import { NEXT_MESSAGE_AT, NEXT_TASK_AT } from "./backlogs";
import { heldUntil } from "./standing";
import { enabledApps } from "./window-tasks";

type Waits = { id: number; ready: number | null; running: number | null; message: number | null };

/** When each watched job's due work began to wait. Each subquery reads the first entry of an index. */
async function readWaits(store: Store, now: number, except: Sql): Promise<Map<number, number | null>> {
  const rows = await store.reader.rows<Waits & { watched: number | null }>(sql`
    SELECT * FROM (
      SELECT id, waiting_since AS watched,
        ${NEXT_TASK_AT} AS ready,
        (SELECT available_at FROM tasks ${useIndex("tasks_by_state")} WHERE job_id = jobs.id AND state = 'RUNNING' LIMIT 1) AS running,
        ${NEXT_MESSAGE_AT} AS message
      FROM jobs WHERE max_idle_seconds IS NOT NULL AND tombstone = 0 ${except}
    ) waits WHERE COALESCE(watched, ready, running) IS NOT NULL OR message <= ${now}`);
  return new Map(
    rows.map(({ id, ready, running, message }) => [
      id,
      earliest([ready, running, message !== null && message <= now ? message : null]),
    ]),
  );
}

/**
 * The wait is remembered on the job, because its tasks may not show it: old slots expire, and a failing task
 * becomes due anew with every retry.
 */
function waitingSince(job: Job, oldestDue: number | null, lastSuccessAt: number): number | null {
  const remembered = job.waitingSince !== null && job.waitingSince > lastSuccessAt ? job.waitingSince : null;
  if (oldestDue === null) return job.consecutiveErrors > 0 ? remembered : null;
  return remembered ?? Math.max(oldestDue, lastSuccessAt);
}

/** Raises JOB_IDLE, and again after each further period. Returns when the next may be due. */
export async function raiseIdleAlerts(store: Store): Promise<number | null> {
  const now = store.clock.now();
  const failed = store.failedIn("idle", "jobs");
  const waits = await readWaits(store, now, failed.except);
  const dues: number[] = [];
  const watch = (ids: number[]) =>
    store.transact(async (tx) => {
      const jobs = await tx.lockLazily(Job, ids);
      const apps = await enabledApps(tx, jobs);
      const tallies = await readTallies(tx, "JOB", idsOf(jobs));
      const changed = jobs.filter((job) => {
        const { appId, nodeId, maxIdleSeconds, waitingSince: before } = job;
        const { lastSuccessAt, pending, running, messages } = required(tallies, job.id);
        // A job that is stopped on purpose is not idle. A tripped one is.
        const resting = heldUntil({ ...job, trippedAt: null }, apps.has(appId), tx.now) !== null;
        let since = resting ? tx.now : waitingSince(job, waits.get(job.id) ?? null, lastSuccessAt ?? 0);
        if (pending + running + messages === 0 || maxIdleSeconds === null) since = null;
        else if (since !== null && tx.now - since >= maxIdleSeconds * SECOND) {
          const message = `The job ${quote(job.name)} has had work waiting for ${maxIdleSeconds} seconds, with no success.`;
          tx.incidents.push({ appId, kind: "JOB_IDLE", ownerId: nodeId, subjectId: nodeId, message });
          since = tx.now;
        }
        if (since !== null && maxIdleSeconds !== null) dues.push(since + maxIdleSeconds * SECOND);
        job.waitingSince = since;
        return since !== before;
      });
      await tx.update(Job, changed, ["waitingSince"]);
    });
  for (const ids of chunks([...waits.keys()], 500)) await failed.isolate(ids, watch);
  return earliest(dues);
}
