import { build } from "../../database/session";
import { Task, type Job, type Schedule, type Visit } from "../../entities";
import { quote } from "../../rules/input/refusal";
import { weight } from "../../rules/limits/budget";
import { LIMITS } from "../../rules/limits/limits";
import { exclusionAt } from "../../rules/time/excluded-dates";
import { fillTemplates } from "../../rules/time/templates";
import { jsonBytes, overlay } from "../../rules/values/json";
import { byId, distinct } from "../../rules/values/lists";
import { whyClosed } from "../jobs/standing";
import { addTasks, lockTasks, reopenTasks, type TaskHead } from "../tasks/moves";
import { createRuns, paramsFor, type RunDraft } from "./create";
import { Nesting } from "./nesting";
import { reopenRun } from "./reopen";
import type { LoadedRun, RunSet } from "./run-set";
import { shareStarts, type Start, type StepJob } from "./share-starts";
import { addVisit, finishVisit, inputVisits } from "./visits";

type Arrival = Start & { visit: Visit };

function arrive(runs: RunSet, { loaded, step }: Start): Arrival {
  const run = runs.edit(loaded);
  const visit =
    loaded.visits.findLast((earlier) => earlier.step === step.name && earlier.state === "WAITING") ??
    addVisit(runs, loaded, { step: step.name });
  Object.assign(runs.editVisit(visit), { state: "ACTIVE", nextStep: null, finishedBefore: run.finishCount });
  run.visitCount++;
  runs.announce(run, run.state, visit);
  return { loaded, step, visit };
}

function failToStart(runs: RunSet, { loaded, visit }: Arrival, why: string): void {
  finishVisit(runs, loaded, visit, {
    state: "FAILED",
    error: { code: "NOT_STARTED", message: `It could not start: ${why}.`, stack: null },
  });
}

function fill({ loaded: { run, plan } }: Arrival, value: Job["payload"]) {
  return fillTemplates(value, { start: run.scheduledFor, end: run.scheduledFor }, plan.timezone);
}

/** The task for a step, or the reason why there can be none. */
function taskFor(arrival: Arrival, job: StepJob | undefined, now: number): Task | string {
  const {
    loaded: { run, plan, visits },
    step,
    visit,
  } = arrival;
  if (!job) return "its job has been deleted";
  const payload = overlay(fill(arrival, job.payload), run.params, fill(arrival, step.params));
  const inputs = inputVisits(visits, visit.finishedBefore);
  const inputBytes = inputs.reduce((sum, input) => sum + input.outputBytes, 0);
  if (inputBytes > LIMITS.inputsBytes)
    return `the outputs of the earlier steps are ${inputBytes} bytes, over the limit of 4 MB for inputs`;
  if (jsonBytes(payload) > LIMITS.jsonBytes) return "its payload and params together are over the limit of 256 KB";
  return (
    whyClosed(job, now) ??
    build(Task, {
      appId: run.appId,
      jobId: job.id,
      runId: run.id,
      step: step.name,
      payload,
      // Reading its inputs costs a row for each visit that has succeeded, however small the outputs are.
      bytes: weight(visits.filter(({ state }) => state === "SUCCEEDED").length, inputBytes),
      priority: step.priority ?? plan.priority,
      maxRetries: step.maxRetries ?? plan.stepMaxRetries,
      retryDelaySeconds: step.retryDelaySeconds ?? plan.stepRetryDelaySeconds,
      availableAt: now,
      traceId: run.traceId,
    })
  );
}

/** A task that is reopened gets the payload that a new one would, so that a retry picks up a fix to the job. */
async function startTasks(runs: RunSet, arrivals: Arrival[], jobs: Map<number, StepJob>): Promise<void> {
  const { tx } = runs;
  const earlier = byId(
    await lockTasks(
      tx,
      arrivals.map(({ visit }) => visit.taskId),
    ),
  );
  const added = new Map<Task, Visit>();
  const reopened: TaskHead[] = [];
  for (const arrival of arrivals) {
    const task = taskFor(arrival, jobs.get(arrival.step.jobId ?? 0), tx.now);
    const tried = earlier.get(arrival.visit.taskId ?? 0);
    if (typeof task === "string") failToStart(runs, arrival, task);
    else if (!tried) added.set(task, arrival.visit);
    else reopened.push(Object.assign(tried, { payload: task.payload, bytes: task.bytes + jsonBytes(task.payload) }));
  }
  await reopenTasks(tx, reopened);
  await tx.update(Task, reopened as Task[], ["payload", "bytes"]);
  await addTasks(tx, [...added.keys()]);
  for (const [task, visit] of added) visit.taskId = task.id;
}

/** The child run for a step, or the reason why there can be none. Edits since the run began can bring these about. */
function childFor(arrival: Arrival, schedule: Schedule | undefined, nesting: Nesting): RunDraft | string {
  const { run } = arrival.loaded;
  const ancestors = [...run.ancestors, run.id];
  if (schedule?.deletedAt !== null) return "its schedule has been deleted";
  if (nesting.contains(schedule.id, run.scheduleId))
    return `since an edit, the schedule ${quote(schedule.name)} would run inside itself. Retry when its open runs have ended`;
  if (ancestors.length >= LIMITS.groupLevels) return `groups would nest more than ${LIMITS.groupLevels} levels deep`;
  const { scheduledFor, traceId } = run;
  const params = paramsFor(schedule, scheduledFor, run.params, fill(arrival, arrival.step.params));
  if (jsonBytes(params) > LIMITS.jsonBytes) return "its params together are over the limit of 256 KB";
  const excluded = exclusionAt(schedule.excludedDates, schedule.timezone, scheduledFor);
  const skipped = schedule.enabled ? excluded && `${excluded.date} is an excluded date.` : "Its schedule is disabled.";
  return {
    schedule,
    skipped,
    values: { trigger: "PARENT", parentId: run.id, rootId: ancestors[0], ancestors, scheduledFor, traceId, params },
  };
}

/** A child that is to be skipped is not tried again. Its visit stays as it ended, and a new one records the skip. */
function passOver(runs: RunSet, arrival: Arrival, tried: LoadedRun): Arrival {
  const { step, finishedBefore } = arrival.visit;
  arrival.visit.state = tried.run.state === "FAILED" ? "FAILED" : "CANCELLED";
  if (arrival.loaded.plan.execution === "SERIAL") arrival.visit.nextStep = step;
  return { ...arrival, visit: addVisit(runs, arrival.loaded, { step, finishedBefore }) };
}

async function startChildren(runs: RunSet, arrivals: Arrival[], nesting: Nesting): Promise<void> {
  const schedules = await runs.lockSchedules(distinct(arrivals.map(({ step }) => step.scheduleId)));
  await runs.load(distinct(arrivals.map(({ visit }) => visit.childRunId)));
  const added = new Map<RunDraft, Arrival>();
  for (const arrival of arrivals) {
    const draft = childFor(arrival, schedules.get(arrival.step.scheduleId ?? 0), nesting);
    const tried = runs.find(arrival.visit.childRunId);
    if (typeof draft === "string") failToStart(runs, arrival, draft);
    else if (draft.skipped) added.set(draft, tried ? passOver(runs, arrival, tried) : arrival);
    else {
      nesting.add(arrival.loaded.run.scheduleId, draft.schedule.id);
      if (tried) reopenRun(runs, tried);
      else added.set(draft, arrival);
    }
  }
  const children = await createRuns(runs, [...added.keys()]);
  for (const [at, { loaded, visit }] of [...added.values()].entries()) {
    visit.childRunId = children[at]?.run.id ?? null;
    if (children[at]?.run.state === "SKIPPED") finishVisit(runs, loaded, visit, { state: "SKIPPED" });
  }
}

/** Gives each step that fits the budget its task or child run, or fails it with the reason why it cannot have one. */
export async function startSteps(runs: RunSet, wanted: Start[]): Promise<void> {
  const { starts, jobs } = await shareStarts(runs, wanted);
  const nesting = await Nesting.below(runs, distinct(starts.map(({ step }) => step.scheduleId)));
  const arrivals = starts.map((start) => arrive(runs, start));
  await startChildren(
    runs,
    arrivals.filter(({ step }) => step.jobId === null),
    nesting,
  );
  await startTasks(
    runs,
    arrivals.filter(({ step }) => step.jobId !== null),
    jobs,
  );
}
