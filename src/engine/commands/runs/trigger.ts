import { countOpenRuns } from "../../../database/queries/runs";
import { Run, Schedule } from "../../../entities";
import { checkKey, checkLabel, optional } from "../../../rules/input/checks";
import { overLimit } from "../../../rules/input/refusal";
import { LIMITS } from "../../../rules/limits/limits";
import { checkJson, type Json } from "../../../rules/values/json";
import { only, required } from "../../../rules/values/lists";
import { isoTime } from "../../../rules/values/text";
import { audit } from "../../access/audit";
import { createdBy, type Caller } from "../../access/caller";
import { lockOwned } from "../../access/lookup";
import { withRuns } from "../../runs/advance";
import { createRuns, paramsFor } from "../../runs/create";
import { replaceOtherRuns } from "../../schedules/open-runs";
import type { Store } from "../../transaction/store";
import { checkChainStep } from "./control";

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
    if (mayWait && (await countOpenRuns(tx, [id]))(id).waiting >= LIMITS.backlog) {
      throw overLimit(
        "id",
        `the schedule has ${LIMITS.backlog} runs waiting already. Let some finish, or cancel them.`,
      );
    }

    const scheduledFor = input.scheduledFor ?? tx.now;
    const run = await withRuns(tx, { schedules: [schedule] }, async (runs) => {
      const plan = required(await runs.loadPlans([schedule.planId]), schedule.planId);
      const start = input.startAtStep == null ? {} : { atStep: checkChainStep("startAtStep", plan, input.startAtStep) };
      const params = paramsFor(schedule, scheduledFor, input.params);
      checkJson("params, laid over the schedule's,", params);
      const values = { key, title, scheduledFor, params, traceId: caller.traceId, ...start, ...createdBy(tx, caller) };
      const created = await createRuns(runs, [{ schedule, values: { trigger: "MANUAL", ...values } }]);
      await replaceOtherRuns(runs, created);
      return only(created).run;
    });
    await audit(tx, caller, "triggerSchedule", schedule, {
      ...input,
      run: run.nodeId,
      scheduledFor: isoTime(scheduledFor),
    });
    return run;
  });
}
