import { sql, useIndex } from "../../database/sql";
import { Attempt, Job, type Failure } from "../../entities";
import type { TaskState } from "../../rules/states/enums";
import { formatId } from "../../rules/input/ids";
import type { Json } from "../../rules/values/json";
import { byId, idsOf, required } from "../../rules/values/lists";
import { quote } from "../../rules/input/refusal";
import { afterAttempt, type AttemptResult } from "../../rules/states/retries";
import { cutText } from "../../rules/values/text";
import { isError } from "../../rules/states/transitions";
import { recordOutcomes, type Outcomes } from "../jobs/health";
import type { Tx } from "../tx";
import { LEASE_COLUMNS, type Lease } from "./leases";
import { moveTasks, type Move, type TaskHead } from "./moves";

/** How one attempt ends, whoever ends it. Its text is already cut to size. */
export interface Ending extends AttemptResult {
  lease: Lease;
  /** Its own worker said so. */
  reported?: boolean;
  output?: Json;
  outputBytes?: number;
  error?: Failure | null;
  itemsTotal?: number;
  itemsSucceeded?: number;
  lastKey?: string | null;
  note?: string | null;
  nextStep?: string | null;
}

const JOB_COLUMNS = [
  "id",
  "name",
  "maxRetries",
  "retryDelaySeconds",
  "retryBackoff",
  "maxConcurrency",
  "consecutiveErrors",
] as const;
const ENDED_COLUMNS = [
  "outcome",
  "unsuccessfulJobId",
  "reported",
  "claimKey",
  "endedAt",
  "itemsTotal",
  "itemsSucceeded",
  "lastKey",
  "note",
  "errorCode",
  "errorMessage",
  "errorStack",
] as const;

function endedAttempt(ending: Ending, now: number) {
  const {
    outcome,
    error,
    lease: { attempt },
  } = ending;
  return {
    id: attempt.id,
    jobId: attempt.jobId,
    workerId: attempt.workerId,
    startedAt: attempt.startedAt,
    endedAt: Math.max(now, attempt.startedAt),
    outcome,
    unsuccessfulJobId: outcome === "SUCCEEDED" ? null : attempt.jobId,
    reported: ending.reported ?? false,
    claimKey: "",
    itemsTotal: ending.itemsTotal ?? null,
    itemsSucceeded: ending.itemsSucceeded ?? null,
    lastKey: ending.lastKey ?? null,
    note: ending.note ?? null,
    errorCode: error?.code ?? null,
    errorMessage: error?.message ?? null,
    errorStack: error?.stack ?? null,
  };
}

/** Closes the attempts, and sends each task on: to its end, or back to wait. Runs are left to the caller. */
export async function endAttempts(tx: Tx, endings: Ending[]): Promise<void> {
  if (endings.length === 0) return;
  const jobs = byId(
    await tx.byIds(
      Job,
      endings.map(({ lease }) => lease.task.jobId),
      JOB_COLUMNS,
    ),
  );
  const outcomes: Outcomes = new Map([...jobs.values()].map((job) => [job, []]));
  const moves: Move[] = [];
  const attempts = endings.map((ending) => {
    const { task } = ending.lease;
    const job = required(jobs, task.jobId);
    if (isError(ending.outcome)) task.errorCount++;
    const policy = {
      maxRetries: task.maxRetries ?? job.maxRetries,
      retryDelaySeconds: task.retryDelaySeconds ?? job.retryDelaySeconds,
      retryBackoff: job.retryBackoff,
    };
    const { state, availableAt } = afterAttempt(ending, policy, task.errorCount - task.forgivenErrors, tx.now);
    task.availableAt = availableAt ?? task.availableAt;
    task.output = ending.output ?? null;
    if (state === "SUCCEEDED" && task.progress !== null) task.progress = 1;
    moves.push({ task, to: state });

    if (state === "FAILED") raiseTaskFailed(tx, job.name, ending);
    // A slot is free again, or a probe is over.
    if (job.maxConcurrency !== null || job.consecutiveErrors > 0) tx.ready(task.appId, job.id);
    outcomes.get(job)?.push(ending.outcome);
    const attempt = endedAttempt(ending, tx.now);
    tx.counts.attemptEnded(attempt, state);
    return attempt;
  });
  await tx.update(Attempt, attempts, ENDED_COLUMNS, sql`outcome IS NULL`);
  await moveTasks(tx, moves, ["errorCount", "output", "progress"]);
  await recordOutcomes(tx, outcomes);
}

function raiseTaskFailed(tx: Tx, jobName: string, { lease: { task }, error }: Ending): void {
  const subjectId = formatId("task", task.id);
  const message = `${subjectId} of the job ${quote(jobName)} has failed: ${cutText(error?.message ?? "", 1000)}`;
  tx.incidents.push({
    appId: task.appId,
    kind: "TASK_FAILED",
    ownerId: formatId("job", task.jobId),
    subjectId,
    message,
  });
}

/** Cancels or expires locked tasks, closing the attempts of those that run. Runs are left to the caller. */
export async function haltTasks(
  tx: Tx,
  tasks: TaskHead[],
  to: Extract<TaskState, "CANCELLED" | "EXPIRED">,
): Promise<void> {
  const running = byId(tasks.filter((task) => task.state === "RUNNING"));
  await moveTasks(
    tx,
    tasks.filter((task) => !running.has(task.id)).map((task) => ({ task, to })),
  );
  if (running.size === 0) return;
  const open = sql`${useIndex("attempts_by_task")} WHERE task_id IN ${idsOf([...running.values()])} AND outcome IS NULL`;
  const attempts = await tx.select(Attempt, open, LEASE_COLUMNS);
  await endAttempts(
    tx,
    attempts.map((attempt) => ({ lease: { attempt, task: required(running, attempt.taskId) }, outcome: "CANCELLED" })),
  );
}
