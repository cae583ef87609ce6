import { sql } from "../../database/sql";
import { Task } from "../../entities";
import type { TaskState } from "../../rules/states/enums";
import { jsonBytes } from "../../rules/values/json";
import { distinct } from "../../rules/values/lists";
import { OPEN_TASK_STATES, taskMayMove } from "../../rules/states/transitions";
import type { Tx } from "../tx";

/** All that the engine needs to move a task: not its payload or output, which may be large. */
export const HEAD_COLUMNS = [
  "id",
  "appId",
  "jobId",
  "runId",
  "backfillId",
  "step",
  "state",
  "priority",
  "dataTime",
  "availableAt",
  "messageCount",
  "attemptCount",
  "errorCount",
  "forgivenErrors",
  "maxRetries",
  "retryDelaySeconds",
  "progress",
  "traceId",
] as const;

export type TaskHead = Pick<Task, (typeof HEAD_COLUMNS)[number]> & Partial<Task>;

export const DELAYED_QUEUE = 0;

export function lockTasks(tx: Tx, ids: Iterable<number | null>): Promise<TaskHead[]> {
  return tx.lock(Task, ids, "exclusive", HEAD_COLUMNS);
}

/** A ready task's place in its queue. A backfill's windows rank behind live ones. */
export const placeOf = (priority: number, backfilled = false): number => (999 - priority) * 2 + Number(backfilled);

/** Puts a task where claims or the promoter will find it. */
export function placeInQueue(tx: Tx, task: TaskHead): void {
  if (task.state !== "PENDING") {
    task.queue = task.place = null;
  } else if (task.availableAt > tx.now) {
    task.queue = DELAYED_QUEUE;
    task.place = task.availableAt;
    tx.due("promote", task.availableAt);
  } else {
    task.queue = task.jobId;
    task.place = placeOf(task.priority, task.backfillId !== null);
    tx.ready(task.appId, task.jobId);
  }
}

export function announceTask(tx: Tx, task: TaskHead, previousState: TaskState | null): void {
  const { appId, jobId, runId, state, attemptCount: attempt, progress } = task;
  tx.events.add(task.id, { type: "task", appId, jobId, runId, state, previousState, attempt, progress });
}

/** Every task begins here. `bytes` comes in as the size of its messages and inputs. */
export async function addTasks(tx: Tx, tasks: Task[]): Promise<void> {
  for (const task of tasks) {
    task.updatedAt = task.createdAt = tx.now;
    task.bytes += jsonBytes(task.payload);
    placeInQueue(tx, task);
    tx.counts.task(task, "PENDING", 1);
  }
  await tx.insert(Task, tasks);
  for (const task of tasks) announceTask(tx, task, null);
}

export interface Move {
  task: TaskHead;
  to: TaskState;
}

/** Every change of a task's state goes through here. `also` names the other properties that the caller has set. */
export async function moveTasks(tx: Tx, moves: Move[], also: readonly (keyof Task)[] = []): Promise<void> {
  const expected = distinct(moves.map(({ task }) => task.state));
  for (const { task, to } of moves) {
    const from = task.state;
    if (!taskMayMove(from, to)) throw new Error(`Task ${task.id} cannot go from ${from} to ${to}`);
    task.state = to;
    task.updatedAt = tx.now;
    task.finishedAt = OPEN_TASK_STATES.includes(to) ? null : tx.now;
    placeInQueue(tx, task);
    tx.counts.task(task, from, -1);
    tx.counts.task(task, to, 1);
    announceTask(tx, task, from);
  }
  const waitsAgain = moves.some(({ to }) => to === "PENDING");
  const columns = [
    "state",
    "queue",
    "place",
    "updatedAt",
    "finishedAt",
    ...(waitsAgain ? (["availableAt"] as const) : []),
    ...also,
  ] as const;
  await tx.update(
    Task,
    moves.map(({ task }) => task as Task),
    columns,
    sql`state IN ${expected}`,
  );
}

/** Gives finished tasks a new retry budget. Their attempts stay. */
export function reopenTasks(tx: Tx, tasks: TaskHead[]): Promise<void> {
  for (const task of tasks) {
    Object.assign(task, {
      availableAt: tx.now,
      forgivenErrors: task.errorCount,
      progress: null,
      phase: null,
      output: null,
    });
  }
  return moveTasks(
    tx,
    tasks.map((task) => ({ task, to: "PENDING" })),
    ["forgivenErrors", "progress", "phase", "output"],
  );
}
