import type { Job } from "../../entities";
import { toMilliseconds } from "../../rules/time/durations";
import { quietUntil } from "../../rules/time/quiet-hours";
import { quote } from "../../rules/input/refusal";
import { isoTime } from "../../rules/values/text";

export const STANDING_COLUMNS = [
  "name",
  "enabled",
  "deletedAt",
  "deadline",
  "quietHours",
  "timezone",
  "trippedAt",
  "coolingSince",
  "cooldownSeconds",
] as const;
type Standing = Pick<Job, (typeof STANDING_COLUMNS)[number]>;

/** Why no task can be made for the job, if none can. */
export function whyClosed(
  { name, deletedAt, deadline }: Pick<Job, "name" | "deletedAt" | "deadline">,
  now: number,
): string | null {
  if (deletedAt !== null) return `the job ${quote(name)} has been deleted`;
  return deadline !== null && deadline <= now
    ? `the job ${quote(name)} is past its deadline (${isoTime(deadline)})`
    : null;
}

/**
 * Until when the job neither cuts nor hands out: null if it is free now, Infinity if only an edit can free it.
 * A tripped job that is free may hand out one task, as a probe.
 */
export function heldUntil(job: Standing, appEnabled: boolean, now: number): number | null {
  if (!appEnabled || !job.enabled || whyClosed(job, now)) return Infinity;
  if (job.trippedAt !== null) {
    const probeAt =
      job.cooldownSeconds === null
        ? Infinity
        : (job.coolingSince ?? job.trippedAt) + toMilliseconds(job.cooldownSeconds);
    if (probeAt > now) return probeAt;
  }
  return job.quietHours.length === 0 ? null : quietUntil(job.quietHours, job.timezone, now);
}
