import { AuditEntry, Job } from "../../entities";
import type { AttemptOutcome } from "../../rules/states/enums";
import { formatId } from "../../rules/input/ids";
import { quote } from "../../rules/input/refusal";
import { isError } from "../../rules/states/transitions";
import { auditEntry } from "../audit";
import type { Tx } from "../tx";
import { wakeCutter } from "./cursor";

/** What each job's attempts came to in this transaction, in order. */
export type Outcomes = Map<Pick<Job, "id" | "consecutiveErrors">, AttemptOutcome[]>;

function trip(tx: Tx, job: Job): AuditEntry {
  const { appId, nodeId, consecutiveErrors } = job;
  job.trippedAt = tx.now;
  const message = `The job ${quote(job.name)} has stopped after ${consecutiveErrors} errors in a row.`;
  tx.incidents.push({ appId, kind: "JOB_TRIPPED", ownerId: nodeId, subjectId: nodeId, message });
  return auditEntry(tx, null, { action: "jobTripped", success: false, appId, subject: nodeId }, { consecutiveErrors });
}

/** Counts errors in a row, and trips or clears each job. A healthy job's successes leave its row alone. */
export async function recordOutcomes(tx: Tx, outcomes: Outcomes): Promise<void> {
  const troubled = new Map<number, AttemptOutcome[]>();
  for (const [job, list] of outcomes) {
    const succeeded = list.includes("SUCCEEDED");
    if (succeeded) tx.recovered.add(formatId("job", job.id));
    if (list.some(isError) || (succeeded && job.consecutiveErrors > 0)) troubled.set(job.id, list);
  }

  const jobs = await tx.lockLazily(Job, troubled.keys());
  const entries: AuditEntry[] = [];
  for (const job of jobs) {
    const wasTripped = job.trippedAt !== null;
    const list = troubled.get(job.id) ?? [];
    const lastSuccess = list.lastIndexOf("SUCCEEDED");
    if (lastSuccess >= 0) Object.assign(job, { consecutiveErrors: 0, trippedAt: null });
    job.consecutiveErrors += list.slice(lastSuccess + 1).filter(isError).length;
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
