import { Schedule } from "../../entities";
import { checkCron, type StoredCron } from "../../rules/cron";
import {
  checkDelay,
  checkLabel,
  checkOrder,
  checkPositive,
  checkPriority,
  checkRetention,
  checkRetries,
  checkText,
} from "../../rules/input/checks";
import { badInput } from "../../rules/input/refusal";
import type { StepDraft } from "../../rules/steps/drafts";
import { checkExcludedDates } from "../../rules/time/excluded-dates";
import { checkTimezone } from "../../rules/time/zone";
import { applyInput, asGiven, checkData, checkTemplated, DEFINITION_CHECKS, type Input } from "../definitions/input";

/** " finance / daily/" and "finance/daily" are the same place in the tree. */
export const tidyCategory = (path: string): string =>
  path
    .split("/")
    .map((level) => level.trim())
    .filter(Boolean)
    .join("/");

function checkCategory(field: string, path: string): string {
  const tidy = tidyCategory(checkLabel(field, path));
  if (tidy === "") throw badInput(field, "is empty. Give a path such as finance/daily, or null.");
  return tidy;
}

const CHECKS = {
  ...DEFINITION_CHECKS,
  type: checkLabel,
  group: checkLabel,
  project: checkLabel,
  category: checkCategory,
  cron: checkText,
  cronDialect: asGiven,
  timezone: checkTimezone,
  startsAt: asGiven,
  endsAt: asGiven,
  excludedDates: checkExcludedDates,
  misfire: asGiven,
  overlap: asGiven,
  priority: checkPriority,
  execution: asGiven,
  maxParallel: checkPositive,
  stepMaxRetries: checkRetries,
  stepRetryDelaySeconds: checkDelay,
  overdueSeconds: checkPositive,
  retentionDays: checkRetention,
  params: checkTemplated,
  metadata: checkData,
};

export type ScheduleSettings = Input<Schedule, keyof typeof CHECKS> & { steps?: StepDraft[] | null };

/** Lays the input over the schedule, and refuses settings that do not fit together. Steps are the plan's concern. */
export function applyScheduleSettings(
  schedule: Schedule,
  input: ScheduleSettings,
  stored: StoredCron = { ...schedule },
): void {
  const { cron, execution, maxParallel, startsAt, endsAt } = applyInput(schedule, input, CHECKS, new Schedule());
  if (cron !== null) checkCron({ ...schedule, cron }, stored);
  checkOrder("startsAt", startsAt, "endsAt", endsAt);
  if (execution === "SERIAL" && maxParallel !== null) {
    throw badInput("maxParallel", "is for CONCURRENT schedules. Set it to null, or change the execution.");
  }
}
