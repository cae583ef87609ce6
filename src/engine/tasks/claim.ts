import { build } from "../../database/session";
import { sql, useIndex } from "../../database/sql";
import { Attempt, Job, Task, Worker } from "../../entities";
import { toMilliseconds } from "../../rules/time/durations";
import { byId, distinct, earliest, groupBy, required } from "../../rules/values/lists";
import type { Caller } from "../access/caller";
import { lockOwned } from "../access/lookup";
import { heldUntil } from "../jobs/standing";
import type { Store } from "../store";
import { cutBatches, findBatches } from "../topics/batches";
import type { Tx } from "../tx";
import { livingAppOf, markSeen } from "../workers/presence";
import { mergeByAge, type Candidate, type Reading } from "./best-first";
import { newSecrets, tokenOf } from "./leases";
import { moveTasks } from "./moves";
import { findReadyTasks, makeOffers, readServedJobs, type Offer, type ServedJob } from "./offers";
import { findServedJobs } from "./served-jobs";

export interface ClaimRequest {
  caller: Caller;
  workerId: number;
  jobs: string[];
  handlers: string[];
  limit: number;
  claimKey: string | null;
  waitMs: number;
}

export interface GrantedLease {
  token: string;
  expiresAt: number;
  attempt: number;
  task: Task;
}

export interface ClaimOutcome {
  leases: GrantedLease[];
  appId: number;
  appEnabled: boolean;
  /** The jobs that the worker could be handed work of. */
  jobIds: Set<number>;
  /** Those of them that have nothing left for anyone. */
  drained: Set<number>;
  /** When work may appear with no event to tell of it: a delayed message, a probe, the end of quiet hours. */
  retryAt: number | null;
  /** The worker has disconnected since it asked. */
  gone: boolean;
}

const granted = (attempt: Attempt, task: Task): GrantedLease => ({
  token: tokenOf(attempt),
  expiresAt: attempt.expiresAt,
  attempt: attempt.number,
  task,
});

async function leasesUnderKey(tx: Tx, worker: Worker, claimKey: string): Promise<GrantedLease[]> {
  const open = sql`${useIndex("attempts_by_outcome")} WHERE outcome IS NULL AND claim_key = ${claimKey} AND worker_id = ${worker.id}`;
  const attempts = (await tx.select(Attempt, open)).sort((a, b) => a.id - b.id);
  const tasks = byId(
    await tx.lazy.byIds(
      Task,
      attempts.map((attempt) => attempt.taskId),
    ),
  );
  return attempts.map((attempt) => granted(attempt, required(tasks, attempt.taskId)));
}

async function openAttempts(
  tx: Tx,
  { caller, claimKey }: ClaimRequest,
  worker: Worker,
  jobs: Map<number, ServedJob>,
  taskIds: number[],
) {
  const rows = byId(await tx.lazy.byIds(Task, taskIds));
  const tasks = taskIds.map((id) => required(rows, id));
  const secrets = newSecrets(tasks.length);
  const { appId, id: workerId, instance, host, pid } = worker;
  const common = {
    appId,
    workerId,
    instance,
    host,
    pid,
    ip: caller.ip,
    gateway: tx.gateway.name,
    claimKey: claimKey ?? "",
    startedAt: tx.now,
  };
  const attempts = tasks.map((task, at) => {
    const job = required(jobs, task.jobId);
    task.progress = task.phase = null;
    const attempt = build(Attempt, common);
    attempt.jobId = job.id;
    attempt.taskId = task.id;
    attempt.runId = task.runId;
    attempt.traceId = task.traceId;
    attempt.number = ++task.attemptCount;
    attempt.secret = secrets[at] ?? "";
    attempt.leaseMs = toMilliseconds(job.leaseSeconds);
    attempt.expiresAt = tx.now + attempt.leaseMs;
    attempt.timeoutAt = tx.now + toMilliseconds(job.timeoutSeconds);
    tx.counts.attemptStarted(attempt);
    tx.due("sweep", Math.min(attempt.expiresAt, attempt.timeoutAt));
    return attempt;
  });
  await moveTasks(
    tx,
    tasks.map((task) => ({ task, to: "RUNNING" })),
    ["attemptCount", "progress", "phase"],
  );
  await tx.insert(Attempt, attempts);
  return attempts.map((attempt) => granted(attempt, required(rows, attempt.taskId)));
}

/** The jobs that may have work left, after the chosen are handed out. */
function undrained(
  tx: Tx,
  offers: Offer[],
  chosen: Candidate[],
  ready: Reading<Candidate>,
  batches: Reading<Candidate>,
) {
  const taken = groupBy(chosen, (candidate) => candidate.jobId);
  return offers.filter(({ job: { id, appId }, heads }) => {
    const locked = (ready.found.get(id)?.length ?? 0) + (batches.found.get(id)?.length ?? 0);
    const left = locked > (taken.get(id)?.length ?? 0);
    // Other claims passed over what this one locked and left, and may be asleep now.
    if (left && !tx.singleWriter) tx.ready(appId, id);
    return (
      left ||
      (heads.taskId !== null && !ready.emptied.has(id)) ||
      (heads.messageAt !== null && !batches.emptied.has(id))
    );
  });
}

/**
 * One look for work. `rivals` says how many workers on this gateway share a job's free slots. `again` marks a
 * later look of a waiting claim, which is no sign of life.
 */
export function claimOnce(
  store: Store,
  request: ClaimRequest,
  rivals: (jobId: number) => number,
  again: boolean,
): Promise<ClaimOutcome> {
  return store.transact(async (tx) => {
    // The worker's row makes a repeated claim wait for the one that it repeats.
    const worker = await lockOwned(tx, request.caller, Worker, request.workerId, "workerId");
    const app = await livingAppOf(tx, worker);
    const outcome: ClaimOutcome = {
      leases: [],
      appId: worker.appId,
      appEnabled: app.enabled,
      jobIds: new Set(),
      drained: new Set(),
      retryAt: null,
      gone: again && !worker.online,
    };
    if (!again) await markSeen(tx, request.caller, worker);
    if (request.claimKey !== null) outcome.leases = await leasesUnderKey(tx, worker, request.claimKey);
    const served = await findServedJobs(tx, worker, request.jobs, request.handlers);
    if (outcome.leases.length > 0 || outcome.gone || !worker.enabled) return outcome;

    const heads = byId(served.waiting);
    const waiting = await readServedJobs(tx, heads.keys());
    const holds = waiting.map((job) => heldUntil(job, app.enabled, tx.now));
    const free = waiting.filter((_, at) => holds[at] === null);
    const offers = await makeOffers(tx, free, heads, request.limit, rivals);
    const ready = await findReadyTasks(tx, offers, request.limit);
    const batches = await findBatches(tx, offers, ready.best, request.limit);
    const ranked = mergeByAge(ready.best, batches.best).slice(0, request.limit);
    const chosen = tx.budget.take(ranked, (candidate) => candidate.weight);
    const cut = await cutBatches(
      tx,
      chosen.filter((candidate) => "deliveries" in candidate),
    );
    const taskIds = chosen.map((candidate) => ("id" in candidate ? candidate : required(cut, candidate)).id);
    const jobs = byId(offers.map((offer) => offer.job));
    outcome.leases = await openAttempts(tx, request, worker, jobs, taskIds);
    const probed = distinct(chosen.map(({ jobId }) => (required(jobs, jobId).trippedAt === null ? null : jobId)));
    await tx.set(Job, probed, { coolingSince: tx.now });

    outcome.jobIds = new Set(served.ids);
    outcome.drained = new Set(served.ids);
    for (const { job } of undrained(tx, offers, chosen, ready, batches)) outcome.drained.delete(job.id);
    outcome.retryAt = earliest([
      ...offers.map((offer) => offer.heads.delayedAt),
      ...holds.filter((until) => until !== Infinity),
    ]);
    return outcome;
  });
}
