import { build } from "../../database/session";
import { Visit, type Failure } from "../../entities";
import type { AlertKind, StepState } from "../../rules/states/enums";
import { badInput, quote } from "../../rules/input/refusal";
import { ERROR, failed, followChain, stepNamed, SUCCESS, SUSPEND, type StepStates } from "../../rules/steps/routing";
import { cutText } from "../../rules/values/text";
import type { LoadedRun, RunSet } from "./run-set";

export interface StepResult {
  state: Exclude<StepState, "WAITING" | "ACTIVE">;
  error?: Failure | null;
  /** The handler's choice of the next step. */
  nextStep?: string | null;
  outputBytes?: number;
}

export const stepStatesOf = (visits: readonly Visit[]): StepStates =>
  new Map(visits.map((visit) => [visit.step, visit.state]));

/** The visits whose outputs a visit gets as inputs: of each step, the latest that had succeeded when it began. */
export function inputVisits<V extends Pick<Visit, "step" | "state" | "finishNumber">>(
  visits: readonly V[],
  finishedBefore: number,
): V[] {
  const done = visits.filter(
    ({ state, finishNumber }) => state === "SUCCEEDED" && (finishNumber ?? Infinity) <= finishedBefore,
  );
  return [...new Map(done.map((visit) => [visit.step, visit])).values()];
}

export function addVisit(runs: RunSet, { run, visits }: LoadedRun, values: Partial<Visit>): Visit {
  const visit = runs.editVisit(build(Visit, { runId: run.id, ...values }));
  visits.push(visit);
  return visit;
}

export function raiseRunAlert({ tx }: RunSet, { run, schedule }: LoadedRun, kind: AlertKind, what: string): void {
  const message = `Run ${run.number} of the schedule ${quote(schedule.name)} ${what}`;
  tx.incidents.push({
    appId: run.appId,
    kind,
    ownerId: schedule.nodeId,
    subjectId: run.nodeId,
    schedule: schedule.name,
    message,
  });
}

export const describeFailure = (step: string, error: Failure): string =>
  `The step ${quote(step)} failed: ${cutText(error.message, 1000)}`;

function suspendAt(runs: RunSet, loaded: LoadedRun, step: string, error: Failure): void {
  const reason = describeFailure(step, error);
  if (loaded.run.state === "RUNNING") runs.move(loaded, "SUSPENDED");
  Object.assign(runs.edit(loaded), { atStep: step, reason, error });
  raiseRunAlert(runs, loaded, "RUN_SUSPENDED", `is suspended. ${reason}`);
}

/** Records how a step ended, and where a chain goes from it. `advanceRuns` then takes it there. */
export function finishVisit(runs: RunSet, loaded: LoadedRun, visit: Visit, result: StepResult): void {
  const run = runs.edit(loaded);
  const { plan } = loaded;
  const { state, outputBytes = 0 } = result;
  Object.assign(runs.editVisit(visit), { state, outputBytes, finishNumber: ++run.finishCount });
  runs.announce(run, run.state, visit);
  runs.restless.add(loaded);

  const error = result.error ?? { code: state, message: `It was ${state.toLowerCase()}.`, stack: null };
  if (failed(state) && (plan.execution === "SERIAL" || !run.stepFailure)) run.stepFailure = { step: visit.step, error };
  if (!failed(state) && run.stepFailure?.step === visit.step) run.stepFailure = null;
  if (plan.execution !== "SERIAL") return;
  run.atStep = visit.nextStep = followChain(plan, visit.step, state, result.nextStep ?? null);
  if (run.atStep === SUSPEND) suspendAt(runs, loaded, visit.step, error);
}

export function finishTaskVisit(runs: RunSet, runId: number, taskId: number, result: StepResult): void {
  const loaded = runs.get(runId);
  const visit = loaded.visits.findLast((candidate) => candidate.taskId === taskId);
  if (visit?.state === "ACTIVE") finishVisit(runs, loaded, visit, result);
}

export function markErrors(runs: RunSet, runId: number): void {
  for (const id of [...runs.get(runId).run.ancestors, runId]) runs.edit(runs.get(id)).hadErrors = true;
}

export function checkNextStep(runs: RunSet, runId: number | null, nextStep: string): string {
  const plan = runs.find(runId)?.plan;
  if (plan?.execution !== "SERIAL")
    throw badInput("nextStep", "is for the steps of SERIAL runs, and this task is not one. Leave it out.");
  if (nextStep === SUCCESS || nextStep === ERROR || stepNamed(plan, nextStep)) return nextStep;
  throw badInput("nextStep", `${quote(nextStep)} is not a step of this run. Name a step, or success or error.`);
}
