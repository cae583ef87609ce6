import { readOpenAttemptsOfClaims } from "../../database";
import { Attempt, Task, type GrantedLease, type Worker } from "../../entities";
import { byId, distinct, groupBy, pluck, required, toMilliseconds } from "../../rules";
import { recordStarts } from "../admission/admission";
import type { Tx } from "../transaction/tx";
import { newSecrets, tokenOf } from "./leases";
import type { ServedJob } from "./offers";
import { changeStates } from "./task-states";

export interface Claimant {
  worker: Worker;
  ip: string | null;
  claimKey: string | null;
}

const granted = (attempt: Pick<Attempt, "id" | "secret" | "expiresAt" | "number">, task: Task): GrantedLease => ({
  token: tokenOf(attempt),
  expiresAt: attempt.expiresAt,
  attempt: attempt.number,
  task,
});

/** For each claim, the live leases that its worker was granted under the same key. */
export async function leasesUnderKeys(tx: Tx, claims: Claimant[]): Promise<GrantedLease[][]> {
  const keys = distinct(pluck(claims, "claimKey"));
  const workerIds = claims.map(({ worker }) => worker.id);
  const attempts = keys.length === 0 ? [] : await readOpenAttemptsOfClaims(tx, workerIds, keys);
  const tasks = byId(await tx.lazy.byIds(Task, pluck(attempts, "taskId")));
  const ofWorker = groupBy(
    attempts.sort((a, b) => a.id - b.id),
    (attempt) => attempt.workerId,
  );
  return claims.map(({ worker, claimKey }) =>
    (ofWorker.get(worker.id) ?? [])
      .filter((attempt) => attempt.claimKey === claimKey)
      .map((attempt) => granted(attempt, required(tasks, attempt.taskId))),
  );
}

function attemptFor(tx: Tx, { worker, ip, claimKey }: Claimant, job: ServedJob, task: Task): Attempt {
  const attempt = new Attempt();
  attempt.appId = worker.appId;
  attempt.workerId = worker.id;
  attempt.instance = worker.instance;
  attempt.host = worker.host;
  attempt.pid = worker.pid;
  attempt.ip = ip;
  attempt.claimKey = claimKey ?? "";
  attempt.gateway = tx.gateway.name;
  attempt.jobId = job.id;
  attempt.taskId = task.id;
  attempt.runId = task.runId;
  attempt.traceId = task.traceId;
  attempt.number = task.attemptCount;
  attempt.startedAt = tx.now;
  attempt.leaseMs = toMilliseconds(job.leaseSeconds);
  attempt.expiresAt = tx.now + attempt.leaseMs;
  attempt.timeoutAt = tx.now + toMilliseconds(job.timeoutSeconds);
  return attempt;
}

/** Leases locked tasks to the claims that they were dealt to. */
export async function openAttempts(
  tx: Tx,
  jobs: Map<number, ServedJob>,
  dealt: { claim: Claimant; tasks: Task[] }[],
): Promise<GrantedLease[][]> {
  const all = dealt.flatMap(({ tasks }) => tasks);
  const secrets = newSecrets(all.length);
  const attempts: Attempt[] = [];
  for (const { claim, tasks } of dealt) {
    for (const task of tasks) {
      task.progress = task.phase = null;
      task.attemptCount++;
      const attempt = attemptFor(tx, claim, required(jobs, task.jobId), task);
      attempt.secret = secrets[attempts.length] ?? "";
      attempts.push(attempt);
      tx.counts.attemptStarted(attempt);
      tx.wakeDuty("sweep", Math.min(attempt.expiresAt, attempt.timeoutAt));
    }
  }
  await changeStates(tx, all, "RUNNING", ["attemptCount", "progress", "phase"]);
  await tx.insert(Attempt, attempts);
  await recordStarts(tx, jobs, all);
  let next = 0;
  return dealt.map(({ tasks }) => tasks.map((task) => granted(attempts[next++] as Attempt, task)));
}
