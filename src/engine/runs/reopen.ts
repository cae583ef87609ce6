import type { Visit } from "../../entities";
import { ERROR, failed } from "../../rules/steps/routing";
import { overdueAt } from "./create";
import type { LoadedRun, RunSet } from "./run-set";
import { addVisit, stepStatesOf } from "./visits";

/** A chain that ended in error goes back to its latest step that stands failed, or else to its last. */
function retryPoint({ run, visits }: LoadedRun): string | null {
  if (run.atStep !== ERROR) return run.atStep;
  const stepStates = stepStatesOf(visits);
  return (visits.findLast((visit) => failed(stepStates.get(visit.step))) ?? visits.at(-1))?.step ?? null;
}

/** A visit that is WAITING gets its own task or child run back when its turn comes. */
export function reopenVisit(runs: RunSet, { run, plan }: LoadedRun, visit: Visit): void {
  const nextStep = plan.execution === "SERIAL" ? visit.step : null;
  Object.assign(runs.editVisit(visit), { state: "WAITING", nextStep, finishNumber: null });
  runs.announce(run, run.state, visit);
}

/**
 * Queues a FAILED or CANCELLED run again. A chain that has moved on since the failure makes a new visit, so that its
 * history stays in order. A child run moves to that visit, and so keeps what succeeded in it.
 */
export function reopenRun(runs: RunSet, loaded: LoadedRun): void {
  const { plan, visits, schedule } = loaded;
  const atStep = retryPoint(loaded);
  const goesBack = loaded.run.atStep === ERROR;
  const run = runs.move(loaded, "QUEUED");
  Object.assign(run, {
    atStep,
    endedAt: null,
    stepFailure: null,
    admitted: false,
    visitCount: 0,
    overdueAt: overdueAt(runs.tx, schedule),
  });
  runs.unblocked.add(schedule);

  for (const visit of visits) if (visit.isEnd) runs.editVisit(visit).isEnd = false;
  const latest = new Map(visits.map((visit) => [visit.step, visit]));
  for (const visit of latest.values()) {
    if (!failed(visit.state)) continue;
    if (plan.execution !== "SERIAL") reopenVisit(runs, loaded, visit);
    else if (visit.step === atStep && visit === visits.at(-1)) reopenVisit(runs, loaded, visit);
    else if (visit.step === atStep && goesBack && visit.childRunId !== null) {
      reopenVisit(runs, loaded, addVisit(runs, loaded, { step: visit.step, childRunId: visit.childRunId }));
      runs.editVisit(visit).childRunId = null;
    }
  }
}
