import { build } from "../../database/session";
import { Run, type Schedule } from "../../entities";
import { SECOND } from "../../rules/time/durations";
import { overlay, type Json } from "../../rules/values/json";
import { required } from "../../rules/values/lists";
import { fillTemplates } from "../../rules/time/templates";
import type { Tx } from "../tx";
import type { LoadedRun, RunSet } from "./run-set";

export interface RunDraft {
  /** Locked. */
  schedule: Schedule;
  values: Pick<Run, "trigger" | "scheduledFor"> & Partial<Run>;
  /** The reason, for a run that is only recorded as SKIPPED. */
  skipped?: string | null;
}

export function paramsFor({ params, timezone }: Schedule, scheduledFor: number, ...over: (Json | undefined)[]): Json {
  return overlay(fillTemplates(params, { start: scheduledFor, end: scheduledFor }, timezone), ...over);
}

export function overdueAt(tx: Tx, { overdueSeconds }: Schedule): number | null {
  const at = overdueSeconds === null ? null : tx.now + overdueSeconds * SECOND;
  tx.due("overdue", at);
  return at;
}

/** Every run begins here, QUEUED or SKIPPED. `advanceRuns` then starts those that the overlap policy lets start. */
export async function createRuns(runs: RunSet, drafts: RunDraft[]): Promise<LoadedRun[]> {
  const { tx } = runs;
  const plans = await runs.loadPlans(drafts.map(({ schedule }) => schedule.planId));
  const rows = drafts.map(({ schedule, values, skipped }) => {
    const plan = required(plans, schedule.planId);
    runs.editSchedule(schedule).runCount += skipped ? 0 : 1;
    return build(Run, {
      appId: schedule.appId,
      scheduleId: schedule.id,
      planId: plan.id,
      number: ++schedule.lastRunNumber,
      gateway: tx.gateway.name,
      createdAt: tx.now,
      atStep: plan.execution === "SERIAL" ? plan.steps[0]?.name : null,
      ...(skipped ? { state: "SKIPPED", reason: skipped, endedAt: tx.now } : { overdueAt: overdueAt(tx, schedule) }),
      ...values,
    });
  });
  await tx.insert(Run, rows);
  return rows.map((run) => {
    const loaded = runs.add(run);
    loaded.schedule.lastRunId = run.id;
    if (run.state === "QUEUED") runs.unblocked.add(loaded.schedule);
    runs.announce(run, null);
    return loaded;
  });
}
