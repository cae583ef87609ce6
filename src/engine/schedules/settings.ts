import type { Schedule } from "../../entities";
import { checkCron, type StoredCron } from "../../rules/cron";
import { checkOrder } from "../../rules/input/checks";
import { badInput } from "../../rules/input/refusal";
import { SCHEDULE_SETTINGS, tidyCategory } from "../../rules/settings/schedule";
import { checksOf, clearedOf, type InputOf } from "../../rules/settings/setting";
import { applyInput } from "../definitions/input";

export { tidyCategory };

export type ScheduleSettings = InputOf<typeof SCHEDULE_SETTINGS>;

const CHECKS = checksOf(SCHEDULE_SETTINGS);
const CLEARED = clearedOf(SCHEDULE_SETTINGS);

/** Lays the input over the schedule, and refuses settings that do not fit together. Steps are the plan's concern. */
export function applyScheduleSettings(
  schedule: Schedule,
  input: ScheduleSettings,
  stored: StoredCron = { ...schedule },
): void {
  const { cron, execution, maxParallel, startsAt, endsAt } = applyInput(schedule, input, CHECKS, CLEARED);
  if (cron !== null) checkCron({ ...schedule, cron }, stored);
  checkOrder("startsAt", startsAt, "endsAt", endsAt);
  if (execution === "SERIAL" && maxParallel !== null) {
    throw badInput("maxParallel", "is for CONCURRENT schedules. Set it to null, or change the execution.");
  }
}
