import { build, readOpenAttemptsOfClaim } from "../../database";
import { Attempt, Task, type GrantedLease, type Worker } from "../../entities";
import { byId, pluck, required, toMilliseconds } from "../../rules";
import { recordStarts } from "../admission/admission";
import type { Tx } from "../transaction/tx";
import { newSecrets, tokenOf } from "./leases";
import type { ServedJob } from "./offers";
import { changeStates } from "./task-states";

const granted = (attempt: Attempt, tasks: Map<number, Task>): GrantedLease => ({
  token: tokenOf(attempt),
  expiresAt: attempt.expiresAt,
  attempt: attempt.number,
  task: required(tasks, attempt.taskId),
});

export async function leasesUnderKey(tx: Tx, worker: Worker, claimKey: string): Promise<GrantedLease[]> {
  const attempts = (await readOpenAttemptsOfClaim(tx, worker.id, claimKey)).sort((a, b) => a.id - b.id);
  const tasks = byId(await tx.lazy.byIds(Task, pluck(attempts, "taskId")));
  return attempts.map((attempt) => granted(attempt, tasks));
}

/** Leases locked tasks to a worker. */
export async function openAttempts(
  tx: Tx,
  { appId, id: workerId, instance, host, pid }: Worker,
  claim: Pick<Attempt, "ip" | "claimKey">,
  jobs: Map<number, ServedJob>,
  taskIds: number[],
): Promise<GrantedLease[]> {
  const rows = byId(await tx.lazy.byIds(Task, taskIds));
  const tasks = taskIds.map((id) => required(rows, id));
  const secrets = newSecrets(tasks.length);
  const common = { appId, workerId, instance, host, pid, ...claim, gateway: tx.gateway.name, startedAt: tx.now };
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
    tx.wakeDuty("sweep", Math.min(attempt.expiresAt, attempt.timeoutAt));
    return attempt;
  });
  await changeStates(tx, tasks, "RUNNING", ["attemptCount", "progress", "phase"]);
  await tx.insert(Attempt, attempts);
  await recordStarts(tx, jobs, tasks);
  return attempts.map((attempt) => granted(attempt, rows));
}
