import type { Failure } from "../../entities";
import { distinct } from "../../rules/values/lists";
import { quote } from "../../rules/input/refusal";
import { OPEN_RUN_STATES, OPEN_TASK_STATES } from "../../rules/states/transitions";
import { haltTasks } from "../tasks/endings";
import { lockTasks } from "../tasks/moves";
import type { LoadedRun, RunSet } from "./run-set";
import { finishVisit, raiseRunAlert } from "./visits";

/** Ends a run, frees its schedule for the next, and finishes its parent's step. */
export function endRun(
  runs: RunSet,
  loaded: LoadedRun,
  state: "SUCCEEDED" | "FAILED" | "CANCELLED",
  reason: string | null,
  error: Failure | null = null,
): void {
  const run = Object.assign(runs.move(loaded, state, reason), { error, endedAt: runs.tx.now, overdueAt: null });
  runs.unblocked.add(loaded.schedule);
  const last = loaded.visits.find((visit) => visit.finishNumber === run.finishCount);
  if (last && state !== "CANCELLED") runs.editVisit(last).isEnd = true;
  if (state === "SUCCEEDED") runs.tx.recovered.add(loaded.schedule.nodeId);
  if (state === "FAILED") raiseRunAlert(runs, loaded, "RUN_FAILED", `has failed. ${reason}`);

  const parent = runs.find(run.parentId);
  const visit = parent?.visits.findLast((candidate) => candidate.childRunId === run.id);
  if (!parent || visit?.state !== "ACTIVE") return;
  const cancelled = {
    code: "CANCELLED",
    message: `The child run of ${quote(loaded.schedule.name)} was cancelled.`,
    stack: null,
  };
  finishVisit(runs, parent, visit, { state, error: state === "CANCELLED" ? cancelled : error });
}

/** The open runs among these and below them, parents before their children. */
export async function withOpenDescendants(runs: RunSet, roots: LoadedRun[]): Promise<LoadedRun[]> {
  let found: LoadedRun[] = [];
  for (let level = roots; level.length > 0;) {
    found = found.concat(level);
    level = await runs.load(
      distinct(
        level.flatMap(({ visits }) => visits.map((visit) => (visit.state === "ACTIVE" ? visit.childRunId : null))),
      ),
    );
  }
  return distinct(found)
    .filter(({ run }) => OPEN_RUN_STATES.includes(run.state))
    .sort((a, b) => a.run.ancestors.length - b.run.ancestors.length);
}

/** Cancels runs, their tasks and their child runs. */
export async function cancelRuns(runs: RunSet, roots: LoadedRun[], reason: string): Promise<void> {
  const doomed = await withOpenDescendants(runs, roots);
  const unfinished = (loaded: LoadedRun) =>
    loaded.visits.filter(({ state }) => state === "ACTIVE" || state === "WAITING");
  const tasks = await lockTasks(
    runs.tx,
    doomed.flatMap(unfinished).map((visit) => visit.taskId),
  );
  await haltTasks(
    runs.tx,
    tasks.filter((task) => OPEN_TASK_STATES.includes(task.state)),
    "CANCELLED",
  );
  const named = new Set(roots);
  for (const loaded of doomed) {
    for (const visit of unfinished(loaded)) {
      Object.assign(runs.editVisit(visit), { state: "CANCELLED", nextStep: null });
      runs.announce(loaded.run, loaded.run.state, visit);
    }
    endRun(runs, loaded, "CANCELLED", named.has(loaded) ? reason : "Its parent run was cancelled.");
  }
}
