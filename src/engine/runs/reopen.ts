import type { Visit } from "../../entities";
import { ERROR, failed } from "../../rules";
import { overdueAt } from "./create";
import type { LoadedRun, RunSet } from "./run-set";
import { stepStatesOf } from "./visits";

/** A chain that ended in error goes back to its latest step that is still failed, or else to its last. */
function retryPoint({ run, visits }: LoadedRun): string | null {
  if (run.atStep !== ERROR) return run.atStep;
  const stepStates = stepStatesOf(visits);
  return (visits.findLast((visit) => failed(stepStates.get(visit.step))) ?? visits.at(-1))?.step ?? null;
}

/** A visit that is WAITING gets its own task or child run back when its turn comes. */
export function reopenVisit(runs: RunSet, loaded: LoadedRun, visit: Visit): void {
  const nextStep = loaded.plan.execution === "SERIAL" ? visit.step : null;
  runs.changeVisitState(loaded, visit, "WAITING", { nextStep, finishNumber: null });
}

/**
 * Queues a FAILED or CANCELLED run again. A chain that has moved on since the failure makes a new visit, so that its
 * history stays in order. A child run moves to that visit, and so keeps what succeeded in it.
 */
export function reopenRun(runs: RunSet, loaded: LoadedRun): void {
  const { plan, visits, schedule } = loaded;
  const atStep = retryPoint(loaded);
  const goesBack = loaded.run.atStep === ERROR;
  const anew = { endedAt: null, stepFailure: null, admitted: false, visitCount: 0 };
  runs.changeState(loaded, "QUEUED", { ...anew, atStep, overdueAt: overdueAt(runs.tx, schedule) });

  for (const visit of visits) if (visit.isEnd) runs.updateVisit(visit, { isEnd: false });
  for (const visit of new Map(visits.map((visit) => [visit.step, visit])).values()) {
    const { step, state, childRunId } = visit;
    if (!failed(state)) continue;
    if (plan.execution !== "SERIAL" || (step === atStep && visit === visits.at(-1))) reopenVisit(runs, loaded, visit);
    else if (step === atStep && goesBack && childRunId !== null) {
      reopenVisit(runs, loaded, runs.addVisit(loaded, { step, childRunId }));
      runs.updateVisit(visit, { childRunId: null });
    }
  }
}
