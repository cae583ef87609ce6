import { Task } from "../../entities";
import { formatId } from "../../rules/input/ids";
import { isError, OPEN_TASK_STATES } from "../../rules/states/transitions";
import { advanceRuns } from "../runs/advance";
import { RunSet } from "../runs/run-set";
import { finishTaskVisit, markErrors } from "../runs/visits";
import type { Tx } from "../tx";
import { endAttempts, haltTasks, type Ending } from "./endings";
import { lockTasks, type TaskHead } from "./moves";

/** Ends attempts, and advances the runs whose steps they finish. The runs were opened before the tasks were locked. */
export async function finishAttempts(runs: RunSet, endings: Ending[]): Promise<void> {
  await endAttempts(runs.tx, endings);
  for (const { lease, outcome, error, nextStep, outputBytes } of endings) {
    const { id, runId, state } = lease.task;
    if (runId === null) continue;
    if (isError(outcome)) markErrors(runs, runId);
    if (state === "SUCCEEDED" || state === "FAILED")
      finishTaskVisit(runs, runId, id, { state, error, nextStep, outputBytes });
  }
  await advanceRuns(runs);
}

const isOpen = (task: TaskHead) => OPEN_TASK_STATES.includes(task.state);

/** Cancels or expires those of the tasks that `applies` to once they are locked, and returns them. */
export async function stopTasks(
  tx: Tx,
  ids: number[],
  to: "CANCELLED" | "EXPIRED",
  applies = isOpen,
): Promise<TaskHead[]> {
  const runs = await RunSet.open(
    tx,
    (await tx.byIds(Task, ids, ["runId"])).map((task) => task.runId),
  );
  const tasks = (await lockTasks(tx, ids)).filter(applies);
  await haltTasks(tx, tasks, to);
  for (const { id, runId } of tasks) {
    const error = {
      code: to,
      message: `${formatId("task", id)} ${to === "EXPIRED" ? "expired" : "was cancelled"}.`,
      stack: null,
    };
    if (runId !== null) finishTaskVisit(runs, runId, id, { state: to === "EXPIRED" ? "FAILED" : to, error });
  }
  await advanceRuns(runs);
  return tasks;
}
