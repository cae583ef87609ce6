import { sql, useIndex } from "../../database/sql";
import type { RunState } from "../../rules/states/enums";
import { LIMITS } from "../../rules/limits/limits";
import { idsOf } from "../../rules/values/lists";
import { quote } from "../../rules/input/refusal";
import { ERROR, failed, readySteps, stepNamed, SUCCESS, type StepDefinition } from "../../rules/steps/routing";
import { OPEN_RUN_STATES } from "../../rules/states/transitions";
import { endRun } from "./end";
import type { LoadedRun, RunSet } from "./run-set";
import type { Start } from "./share-starts";
import { startSteps } from "./start-steps";
import { describeFailure, stepStatesOf } from "./visits";

const MOST_FAN_OUT = 10_000;
const BY_SCHEDULE = useIndex("runs_by_schedule");

/** Starts waiting runs: all of them under ALLOW, and otherwise the oldest, once no other has started. */
async function admitWaiting(runs: RunSet): Promise<void> {
  const { tx } = runs;
  const schedules = [...runs.unblocked].filter((schedule) => schedule.deletedAt === null);
  runs.unblocked.clear();
  if (schedules.length === 0) return;
  await runs.flush();
  const free = idsOf(schedules.filter((schedule) => schedule.overlap === "ALLOW"));
  const single = idsOf(schedules.filter((schedule) => schedule.overlap !== "ALLOW"));
  const open = await tx.rows<{ id: number; scheduleId: number; state: RunState }>(sql`
    SELECT id, schedule_id AS scheduleId, state FROM runs ${BY_SCHEDULE} WHERE schedule_id IN ${free} AND state = 'QUEUED'
    UNION ALL
    SELECT MIN(id), schedule_id, state FROM runs ${BY_SCHEDULE}
    WHERE schedule_id IN ${single} AND state IN ${OPEN_RUN_STATES} AND (state = 'QUEUED' OR admitted = 1)
    GROUP BY schedule_id, state`);
  const busy = new Set(open.filter((row) => row.state !== "QUEUED").map((row) => row.scheduleId));
  for (const loaded of await runs.load(idsOf(open.filter((row) => !busy.has(row.scheduleId))).sort((a, b) => a - b))) {
    const run = runs.move(loaded, "RUNNING");
    run.admitted = true;
    run.startedAt ??= tx.now;
    runs.restless.add(loaded);
  }
}

function failRun(runs: RunSet, loaded: LoadedRun): void {
  const { stepFailure } = loaded.run;
  if (stepFailure)
    return endRun(runs, loaded, "FAILED", describeFailure(stepFailure.step, stepFailure.error), stepFailure.error);
  const message = `The step ${quote(loaded.visits.at(-1)?.step ?? "")} led to the end "error".`;
  endRun(runs, loaded, "FAILED", message, { code: "ROUTED_TO_ERROR", message, stack: null });
}

/**
 * Steps that end at once, skipped or unable to start, end the same way each time, so a loop of them is cut short:
 * nested ones would go on for hours.
 */
function proceedAlongChain(runs: RunSet, loaded: LoadedRun): StepDefinition[] {
  const { run, plan, visits, rounds } = loaded;
  if (visits.at(-1)?.state === "ACTIVE") return [];
  const step = stepNamed(plan, run.atStep);
  const spinning = rounds >= 2 * plan.steps.length;
  if (step && !spinning && run.visitCount + 1 < LIMITS.visits) return [step];
  if (run.atStep === SUCCESS) endRun(runs, loaded, "SUCCEEDED", null);
  else if (run.atStep === ERROR) failRun(runs, loaded);
  else {
    const where = `at the step ${quote(run.atStep ?? "")}`;
    const message = spinning
      ? `It is in a loop with no way out, ${where}: every step in the loop ends as soon as it starts.`
      : `It reached visit number ${LIMITS.visits}, ${where}. Is there a loop with no way out?`;
    endRun(runs, loaded, "FAILED", message, { code: "LIMIT_EXCEEDED", message, stack: null });
  }
  return [];
}

function proceedThroughGraph(runs: RunSet, loaded: LoadedRun): StepDefinition[] {
  const stepStates = stepStatesOf(loaded.visits);
  const ready = readySteps(loaded.plan, stepStates);
  const states = [...stepStates.values()];
  if (ready.length > 0 || states.includes("ACTIVE")) return ready;
  if (states.some(failed)) failRun(runs, loaded);
  else endRun(runs, loaded, "SUCCEEDED", null);
  return [];
}

/** Groups of groups multiply, so a new child run fails if its root has started too many steps at once. */
function fitsFanOut(runs: RunSet, loaded: LoadedRun, steps: number, fanOuts: Map<number, number>): boolean {
  const { rootId } = loaded.run;
  if (rootId === null || steps === 0 || loaded.visits.length > 0) return true;
  const started = (fanOuts.get(rootId) ?? 0) + steps;
  fanOuts.set(rootId, started);
  if (started <= MOST_FAN_OUT) return true;
  const message = `The runs below its group would start over ${MOST_FAN_OUT} steps at once. Set maxParallel on them.`;
  endRun(runs, loaded, "FAILED", message, { code: "LIMIT_EXCEEDED", message, stack: null });
  return false;
}

/** A child that ends now finishes its parent's step, which the parent must know before it chooses what to start. */
function* takeDeepestFirst(restless: Set<LoadedRun>): Generator<LoadedRun> {
  const deepest = [...restless].reduce((most, { run }) => Math.max(most, run.ancestors.length), 0);
  for (let depth = deepest; depth >= 0; depth--) {
    for (const loaded of restless) if (loaded.run.ancestors.length === depth && restless.delete(loaded)) yield loaded;
  }
}

/**
 * Takes every touched run as far as it can go within the budget, and writes the result. Each round deals with all of
 * them at once; another follows when a child run, a parent or a waiting run is touched in turn.
 * `fanOuts` has the steps that earlier transactions have started below each root, where this one goes on with their work.
 */
export async function advanceRuns(runs: RunSet, fanOuts = new Map<number, number>()): Promise<void> {
  while (runs.restless.size > 0 || runs.unblocked.size > 0) {
    await admitWaiting(runs);
    const starts: Start[] = [];
    for (const loaded of takeDeepestFirst(runs.restless)) {
      if (loaded.run.state !== "RUNNING") continue;
      const steps =
        loaded.plan.execution === "SERIAL" ? proceedAlongChain(runs, loaded) : proceedThroughGraph(runs, loaded);
      if (fitsFanOut(runs, loaded, steps.length, fanOuts)) for (const step of steps) starts.push({ loaded, step });
    }
    await startSteps(runs, starts);
  }
  await runs.flush();
  await runs.flushSchedules();
}
