import { build } from "../../database/session";
import { Job } from "../../entities";
import { checkCron, type StoredCron } from "../../rules/cron";
import {
  between,
  checkDelay,
  checkDuration,
  checkName,
  checkOrder,
  checkPositive,
  checkPriority,
  checkRetention,
  checkRetries,
  checkText,
} from "../../rules/input/checks";
import { badInput } from "../../rules/input/refusal";
import type { JobMode } from "../../rules/states/enums";
import { checkQuietHours } from "../../rules/time/quiet-hours";
import { checkTimezone } from "../../rules/time/zone";
import { applyInput, asGiven, checkTemplated, DEFINITION_CHECKS, type Input } from "../definitions/input";

const CHECKS = {
  ...DEFINITION_CHECKS,
  handler: checkName,
  cron: checkText,
  cronDialect: asGiven,
  timezone: checkTimezone,
  stepSeconds: checkPositive,
  offsetSeconds: checkDelay,
  misfire: asGiven,
  startsAt: asGiven,
  endsAt: asGiven,
  deadline: asGiven,
  quietHours: checkQuietHours,
  batchSize: checkPositive,
  priority: checkPriority,
  maxConcurrency: checkPositive,
  maxConsecutiveErrors: checkPositive,
  cooldownSeconds: checkDuration,
  maxRetries: checkRetries,
  retryDelaySeconds: checkDelay,
  retryBackoff: between(1, 1000),
  timeoutSeconds: checkDuration,
  leaseSeconds: checkDuration,
  maxIdleSeconds: checkPositive,
  retentionDays: checkRetention,
  payload: checkTemplated,
};

export type JobSettings = Input<Job, keyof typeof CHECKS | "mode"> & { topic?: string | null };

export const isTimed = ({ mode }: { mode: JobMode }): boolean => mode === "TIME" || mode === "DATA";

export function jobWithDefaults(name: string, mode: JobMode): Job {
  const guards = isTimed({ mode }) ? { maxConcurrency: 1, maxConsecutiveErrors: 100, maxIdleSeconds: 3600 } : {};
  return build(Job, { name: checkName("name", name), handler: name, mode, ...guards });
}

function checkTiming(job: Job, stored: StoredCron): void {
  const { cron, stepSeconds, mode } = job;
  if (cron !== null && stepSeconds !== null)
    throw badInput("cron", "cannot be set together with stepSeconds. Give one, and null for the other.");
  if (cron === null && stepSeconds === null)
    throw badInput("cron", `a ${mode} job needs cron or stepSeconds. Give one of them.`);
  if (cron !== null) checkCron({ ...job, cron }, stored);
  checkOrder("startsAt", job.startsAt, "endsAt", job.endsAt);
}

/** Lays the input over the job, and refuses settings that do not fit together. A stored cron may stay. */
export function applyJobSettings(job: Job, input: JobSettings, stored: StoredCron = { ...job }): void {
  const { mode } = job;
  if (input.mode != null && input.mode !== mode)
    throw badInput("mode", `is fixed once the job exists, and this one is ${mode}. Create another job.`);
  const cleared = build(Job, { handler: job.name, cooldownSeconds: null, startsAt: job.startsAt });
  applyInput(job, input, CHECKS, cleared);

  const misfit = (field: string, modes: string) =>
    badInput(field, `is for ${modes} jobs, and this one is ${mode}. Remove it, or choose that mode.`);
  if (input.topic != null && mode !== "MESSAGE") throw misfit("topic", "MESSAGE");
  if (mode === "MESSAGE" && (input.topic === null || (input.topic ?? job.topicId) === null)) {
    throw badInput("topic", "a MESSAGE job needs one. Name the topic that it consumes.");
  }
  if (input.topic != null) checkName("topic", input.topic);
  if (job.misfire !== cleared.misfire && mode !== "TIME") throw misfit("misfire", "TIME");
  if (isTimed(job)) return checkTiming(job, stored);
  const untimed = new Job();
  const stray = (["cron", "stepSeconds", "offsetSeconds", "startsAt", "endsAt"] as const).find(
    (field) => job[field] !== untimed[field],
  );
  if (stray) throw misfit(stray, "TIME and DATA");
}
