import { lock, sql, useIndex } from "../../database/sql";
import { Job, Task } from "../../entities";
import { byId, idsOf, required } from "../../rules/values/lists";
import { heldUntil, STANDING_COLUMNS } from "../jobs/standing";
import type { Tx } from "../tx";
import { readBest, type Candidate, type Queue, type Reading } from "./best-first";
import type { Heads } from "./served-jobs";

/** Room for a lease's rows, and for its other fields in the reply. */
export const LEASE_WEIGHT = 1024;

const JOB_COLUMNS = ["id", "appId", "maxConcurrency", "leaseSeconds", "timeoutSeconds", ...STANDING_COLUMNS] as const;
export type ServedJob = Pick<Job, (typeof JOB_COLUMNS)[number]>;

/** How many tasks one job may hand to a claim. */
export interface Offer {
  job: ServedJob;
  heads: Heads;
  room: number;
}

export interface ReadyTask extends Candidate {
  id: number;
}

export const readServedJobs = (tx: Tx, ids: Iterable<number>): Promise<ServedJob[]> => tx.byIds(Job, ids, JOB_COLUMNS);

/** Claims on a job with a cap take turns on its row, which is what holds the cap across gateways. */
export async function makeOffers(
  tx: Tx,
  jobs: ServedJob[],
  heads: Map<number, Heads>,
  limit: number,
  rivals: (jobId: number) => number,
): Promise<Offer[]> {
  const capped = idsOf(jobs.filter((job) => job.maxConcurrency !== null || job.trippedAt !== null));
  if (capped.length === 0) return jobs.map((job) => ({ job, heads: required(heads, job.id), room: limit }));
  const fresh = byId(await tx.lock(Job, capped, "exclusive", JOB_COLUMNS));
  const counts = await tx.rows<{ id: number; running: number }>(sql`
    SELECT job_id AS id, COUNT(*) AS running FROM tasks ${useIndex("tasks_by_state")}
    WHERE job_id IN ${capped} AND state = 'RUNNING' GROUP BY job_id`);
  const running = byId(counts);
  return jobs
    .map((seen) => {
      const job = fresh.get(seen.id) ?? seen;
      const cap = job.trippedAt !== null ? 1 : (job.maxConcurrency ?? Infinity);
      const free = heldUntil(job, true, tx.now) === null ? cap - (running.get(job.id)?.running ?? 0) : 0;
      const room = free <= 0 || free === Infinity ? free : Math.ceil(free / rivals(job.id));
      return { job, heads: required(heads, job.id), room: Math.min(room, limit) };
    })
    .filter((offer) => offer.room > 0);
}

async function lockTasksOf(tx: Tx, depths: [Queue, number][]): Promise<ReadyTask[]> {
  const starts = depths.map(
    ([{ jobId }, depth]) =>
      sql`${useIndex("tasks_in_queue")} WHERE queue = ${jobId} ORDER BY place, id LIMIT ${depth} ${lock("skipLocked")}`,
  );
  const tasks = await tx.selectEach(Task, starts, ["id", "jobId", "place", "bytes", "createdAt"]);
  return tasks.map(({ id, jobId, place, bytes, createdAt }) => ({
    id,
    jobId,
    place: place ?? 0,
    turn: 0,
    order: id,
    since: createdAt,
    weight: bytes + LEASE_WEIGHT,
  }));
}

/** Locks the best ready tasks, the highest priority first and then the oldest, passing over what other claims hold. */
export function findReadyTasks(tx: Tx, offers: Offer[], limit: number): Promise<Reading<ReadyTask>> {
  const queues = offers.flatMap(({ heads: { id: jobId, place, taskId }, room }): Queue[] =>
    place === null || taskId === null
      ? []
      : [{ jobId, room, rowsEach: 1, nextRank: (found) => found.at(-1) ?? { place, turn: 0, order: taskId } }],
  );
  // Up to four jobs cost one statement, wherever the best are.
  return readBest(queues, { limit, first: 4 * limit }, (depths) => lockTasksOf(tx, depths));
}
