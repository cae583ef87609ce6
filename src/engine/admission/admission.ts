import { countRunningTasks, type Lock } from "../../database";
import { Job, type Task } from "../../entities";
import { byId, idsOf, required } from "../../rules";
import type { Tx } from "../transaction/tx";
import { closed } from "./closed";
import { concurrency } from "./concurrency";
import { disabled } from "./disabled";
import { HOLD_COLUMNS, type HeldJob, type Hold } from "./hold";
import { quietHours } from "./quiet-hours";
import { tripped } from "./tripped";

/** Where several hold a job back, the first one's time counts. */
const HOLDS: Hold[] = [disabled, closed, tripped, quietHours, concurrency];
const JOB_LIMITS = HOLDS.flatMap((hold) => hold.limit ?? []);

export function heldUntil(job: HeldJob, appEnabled: boolean, now: number): number | null {
  for (const hold of HOLDS) {
    const until = hold.until?.(job, now, appEnabled) ?? null;
    if (until !== null) return until;
  }
  return null;
}

export const isLimited = (job: HeldJob): boolean => JOB_LIMITS.some((limit) => limit.appliesTo(job));

/** Another transaction holds a row that a claim needs, and this claim may not wait for it. */
export class Busy extends Error {}

/** Locks the jobs that have a limit, brings them up to date, and gives how many tasks each may start. Others cost nothing. */
export async function lockRoom(tx: Tx, jobs: HeldJob[], lock: Lock): Promise<Map<number, number>> {
  const limited = byId(jobs.filter(isLimited));
  if (limited.size === 0) return new Map();
  const fresh = await tx.lock(Job, limited.keys(), lock, HOLD_COLUMNS);
  if (lock === "skipLocked" && fresh.length < limited.size) throw new Busy();
  const counts = byId(await countRunningTasks(tx, idsOf(fresh)));
  const locked = fresh.map((job) =>
    Object.assign(required(limited, job.id), job, { running: counts.get(job.id)?.running ?? 0 }),
  );
  const room = new Map(locked.map((job) => [job.id, heldUntil(job, true, tx.now) === null ? Infinity : 0]));
  for (const limit of JOB_LIMITS) {
    const under = locked.filter((job) => limit.appliesTo(job));
    const left = under.length === 0 ? [] : await limit.room(under, tx);
    for (const [at, { id }] of under.entries()) room.set(id, Math.min(required(room, id), left[at] ?? 0));
  }
  return room;
}

export async function recordStarts(tx: Tx, jobs: Map<number, HeldJob>, tasks: Task[]): Promise<void> {
  for (const limit of JOB_LIMITS) {
    const under = tasks.filter((task) => limit.appliesTo(required(jobs, task.jobId)));
    if (under.length > 0) await limit.started?.(under, tx);
  }
}
