import { AuditEntry, Job } from "../../entities";
import { formatId, groupBy, isError, pluck, quote, required, type AttemptOutcome } from "../../rules";
import { auditEntry } from "../access";
import type { Tx } from "../transaction/tx";
import { wakeCutter } from "./cursor";

interface JobOutcome {
  jobId: number;
  outcome: AttemptOutcome;
}

/** Locks the jobs whose count of errors in a row these outcomes would change. A healthy job's successes leave its row alone. */
export function lockFailingJobs(
  tx: Tx,
  jobs: Map<number, Pick<Job, "consecutiveErrors">>,
  outcomes: JobOutcome[],
): Promise<Job[]> {
  const counted = outcomes.filter(
    ({ jobId, outcome }) =>
      isError(outcome) || (outcome === "SUCCEEDED" && required(jobs, jobId).consecutiveErrors > 0),
  );
  return tx.lockLazily(Job, pluck(counted, "jobId"));
}

function trip(tx: Tx, job: Job): AuditEntry {
  const { appId, nodeId, consecutiveErrors } = job;
  job.trippedAt = tx.now;
  tx.raiseAlert(
    "JOB_TRIPPED",
    appId,
    nodeId,
    `The job ${quote(job.name)} has stopped after ${consecutiveErrors} errors in a row.`,
  );
  return auditEntry(tx, null, { action: "jobTripped", success: false, appId, subject: nodeId }, { consecutiveErrors });
}

/** Counts errors in a row, and trips or clears each of the jobs that `lockFailingJobs` gave. */
export async function recordOutcomes(tx: Tx, locked: Job[], outcomes: JobOutcome[]): Promise<void> {
  const counted = groupBy(
    outcomes.filter(({ outcome }) => outcome === "SUCCEEDED" || isError(outcome)),
    ({ jobId }) => jobId,
  );
  for (const [jobId, list] of counted)
    if (list.some(({ outcome }) => outcome === "SUCCEEDED")) tx.resolveAlerts(formatId("job", jobId));
  const jobs = locked.filter((job) => counted.has(job.id));
  const entries: AuditEntry[] = [];
  for (const job of jobs) {
    const wasTripped = job.trippedAt !== null;
    const list = required(counted, job.id);
    const lastSuccess = list.findLastIndex(({ outcome }) => outcome === "SUCCEEDED");
    if (lastSuccess >= 0) Object.assign(job, { consecutiveErrors: 0, trippedAt: null });
    job.consecutiveErrors += list.length - lastSuccess - 1;
    if (job.trippedAt === null && job.consecutiveErrors >= (job.maxConsecutiveErrors ?? Infinity))
      entries.push(trip(tx, job));
    job.coolingSince = job.trippedAt === null ? null : tx.now;
    if (wasTripped !== (job.trippedAt !== null)) {
      tx.changed(job, "UPDATED");
      wakeCutter(tx, job);
    }
  }
  await tx.update(Job, jobs, ["consecutiveErrors", "trippedAt", "coolingSince", "dueAt"]);
  await tx.insert(AuditEntry, entries);
}
