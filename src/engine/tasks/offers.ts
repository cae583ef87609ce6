import { lockFirstTasks, readQueueHeads, type Lock, type QueuedTask, type QueueHead } from "../../database";
import { Job } from "../../entities";
import { byId, earliest, idsOf, notFound, pluck, quote, required } from "../../rules";
import { heldUntil, lockRoom } from "../admission/admission";
import { HOLD_COLUMNS } from "../admission/hold";
import type { Tx } from "../transaction/tx";
import { readBest, type Candidate, type Queue, type Reading } from "./best-first";

/** Room for a lease's rows, and for its other fields in the reply. */
export const LEASE_WEIGHT = 1024;
/** So many are read whole, which saves the reply from reading them again. */
const FEW_JOBS = 8;

const JOB_COLUMNS = [
  ...HOLD_COLUMNS,
  "appId",
  "handler",
  "leaseSeconds",
  "timeoutSeconds",
  "maxRetries",
  "maxConsecutiveErrors",
] as const;
export type ServedJob = Pick<Job, (typeof JOB_COLUMNS)[number]>;

export interface Offer {
  job: ServedJob;
  head: QueueHead;
  /** The most that it may hand out: in all, and to one claim. */
  room: number;
  share: number;
}

export interface ReadyTask extends Candidate {
  row: QueuedTask;
}

/** What the claims that look together ask for. */
export interface Demand {
  claims: number;
  tasks: number;
  /** How many workers share a job's free slots. */
  rivals: (jobId: number) => number;
}

/**
 * Finds a claim's jobs, and looks at the head of each one's queues, without locking. A job that has been deleted is
 * passed over, so that the workers that still name it go on with their others.
 */
export async function findServedJobs(
  tx: Tx,
  appId: number,
  names: string[],
  handlers: string[],
): Promise<Map<number, QueueHead>> {
  const named = await readQueueHeads(tx, appId, "name", names, tx.now);
  const known = new Set(pluck(named, "name"));
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined)
    throw notFound("jobs", `the app has no job ${quote(unknown)}. Create it, or check the name.`);
  const handled = await readQueueHeads(tx, appId, "handler", handlers, tx.now);
  return byId([...named, ...handled].filter((job) => job.tombstone === 0));
}

/**
 * What the jobs that have work may hand out, and when one that is held back will be free. Only those jobs are read.
 */
export async function makeOffers(
  tx: Tx,
  heads: Map<number, QueueHead>,
  appEnabled: boolean,
  { claims, tasks, rivals }: Demand,
  lock: Lock,
) {
  const waiting = [...heads.values()].filter((head) => (head.task ?? head.messageAt ?? head.delayedAt) !== null);
  const ids = idsOf(waiting);
  const whole = ids.length <= FEW_JOBS ? await tx.lazy.byIds(Job, ids) : null;
  const jobs = whole ?? (await tx.byIds(Job, ids, JOB_COLUMNS));
  const holds = jobs.map((job) => heldUntil(job, appEnabled, tx.now));
  const free = jobs.filter((_, at) => holds[at] === null);
  const rooms = await lockRoom(tx, free, lock);
  const offers = free.flatMap((job): Offer | [] => {
    const room = rooms.get(job.id) ?? Infinity;
    const share = room <= 0 || room === Infinity ? room : Math.ceil(room / rivals(job.id));
    return share > 0 ? { job, head: required(heads, job.id), room: Math.min(room, share * claims, tasks), share } : [];
  });
  const retryAt = earliest([
    ...offers.map(({ head }) => head.delayedAt),
    ...holds.filter((until) => until !== Infinity),
  ]);
  return { offers, retryAt, jobs: whole ?? [] };
}

async function lockTasksOf(tx: Tx, depths: [Queue, number][], whole: boolean): Promise<ReadyTask[]> {
  const tasks = await lockFirstTasks(
    tx,
    depths.map(([{ jobId }, rows]) => ({ jobId, rows })),
    whole,
  );
  return tasks.map((row) => ({
    row,
    jobId: row.jobId,
    place: row.place ?? 0,
    turn: 0,
    order: row.id,
    since: row.createdAt,
    weight: row.bytes + LEASE_WEIGHT,
  }));
}

/** Locks the best ready tasks, the highest priority first and then the oldest, passing over what other claims hold. */
export function findReadyTasks(tx: Tx, offers: Offer[], limit: number): Promise<Reading<ReadyTask>> {
  const queues = offers.flatMap(({ head, room }): Queue | [] => {
    if (head.task === null) return [];
    const [place = 0, order = 0] = head.task.split(" ").map(Number);
    return { jobId: head.id, room, rowsEach: 1, nextRank: (found) => found.at(-1) ?? { place, turn: 0, order } };
  });
  // Up to four jobs cost one statement, wherever the best are. A lone queue has no rival, so its rows are read whole.
  return readBest(queues, { limit, first: 4 * limit }, (depths) => lockTasksOf(tx, depths, queues.length === 1));
}
