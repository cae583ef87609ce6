import type { Schedule } from "../../entities";
import { checkCron, type StoredCron } from "../../rules/cron";
import { checkOrder } from "../../rules/input/checks";
import { badInput } from "../../rules/input/refusal";
import { SCHEDULE_SETTINGS } from "../../rules/settings/schedule";
import { applySettings, type InputOf } from "../../rules/settings/setting";

export type ScheduleSettings = InputOf<typeof SCHEDULE_SETTINGS>;

/** Lays the input over the schedule, and refuses settings that do not fit together. Steps are the plan's concern. */
export function applyScheduleSettings(
  schedule: Schedule,
  input: ScheduleSettings,
  stored: StoredCron = { ...schedule },
): void {
  applySettings(SCHEDULE_SETTINGS, schedule, input);
  const { cron, execution, maxParallel, startsAt, endsAt } = schedule;
  if (cron !== null) checkCron({ ...schedule, cron }, stored);
  checkOrder("startsAt", startsAt, "endsAt", endsAt);
  if (execution === "SERIAL" && maxParallel !== null) {
    throw badInput("maxParallel", "is for CONCURRENT schedules. Set it to null, or change the execution.");
  }
}
