import { Run, Schedule } from "../../entities";
import { checkKey, checkLabel, optional } from "../../rules/input/checks";
import { checkJson, type Json } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { required } from "../../rules/values/lists";
import { overLimit } from "../../rules/input/refusal";
import { isoTime } from "../../rules/values/text";
import { createdBy, type Caller } from "../access/caller";
import { lockOwned } from "../access/lookup";
import { audit } from "../audit";
import { advanceRuns } from "../runs/advance";
import { checkChainStep } from "../runs/control";
import { createRuns, paramsFor } from "../runs/create";
import { RunSet } from "../runs/run-set";
import type { Store } from "../store";
import { countOpenRuns, replaceOtherRuns } from "./open-runs";

export interface Trigger {
  params?: Json;
  key?: string | null;
  title?: string | null;
  startAtStep?: string | null;
  scheduledFor?: number | null;
}

/** Makes a run whatever `enabled`, the excluded dates and the end time say. */
export function triggerSchedule(store: Store, caller: Caller, id: number, input: Trigger): Promise<Run> {
  const key = optional(checkKey, "key", input.key);
  const title = optional(checkLabel, "title", input.title);
  checkJson("params", input.params);
  return store.transact(async (tx) => {
    const schedule = await lockOwned(tx, caller, Schedule, id);
    const known = key === null ? null : await tx.findOne(Run, { scheduleId: id, key });
    if (known) return known;
    const mayWait = schedule.overlap === "SKIP" || schedule.overlap === "QUEUE";
    if (mayWait && (await countOpenRuns(tx, [schedule]))(schedule).waiting >= LIMITS.backlog) {
      throw overLimit(
        "id",
        `the schedule has ${LIMITS.backlog} runs waiting already. Let some finish, or cancel them.`,
      );
    }

    const runs = new RunSet(tx, [schedule]);
    const plan = required(await runs.loadPlans([schedule.planId]), schedule.planId);
    const start = input.startAtStep == null ? {} : { atStep: checkChainStep("startAtStep", plan, input.startAtStep) };
    const scheduledFor = input.scheduledFor ?? tx.now;
    const params = paramsFor(schedule, scheduledFor, input.params);
    checkJson("params, laid over the schedule's,", params);
    const values = {
      trigger: "MANUAL",
      key,
      title,
      scheduledFor,
      params,
      traceId: caller.traceId,
      ...start,
      ...createdBy(tx, caller),
    } as const;
    const created = await createRuns(runs, [{ schedule, values }]);
    const { run } = runs.get(schedule.lastRunId ?? 0);
    await replaceOtherRuns(runs, created);
    await advanceRuns(runs);
    await audit(tx, caller, "triggerSchedule", schedule, {
      ...input,
      run: run.nodeId,
      scheduledFor: isoTime(scheduledFor),
    });
    return run;
  });
}
