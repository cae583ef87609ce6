import { DAY, toMilliseconds } from "../time/durations";
import type { AttemptOutcome, TaskState } from "./enums";

type RetryPolicy = Record<"maxRetries" | "retryDelaySeconds" | "retryBackoff", number>;

/** The wait after the nth error. Backoff raises it to a day at most; a longer first delay is kept as set. */
export function retryDelay({ retryDelaySeconds, retryBackoff }: RetryPolicy, errors: number): number {
  const first = toMilliseconds(retryDelaySeconds);
  if (first === 0) return 0;
  return Math.round(Math.min(first * retryBackoff ** Math.max(errors - 1, 0), Math.max(DAY, first)));
}

export interface AttemptResult {
  outcome: AttemptOutcome;
  retryable?: boolean | null;
  retryAt?: number | null;
}

/** Where a task goes when an attempt ends. `errors` counts those of the current budget, this attempt's included. */
export function afterAttempt(
  { outcome, retryable, retryAt }: AttemptResult,
  policy: RetryPolicy,
  errors: number,
  now: number,
): { state: TaskState; availableAt?: number } {
  const again = (at: number) => ({ state: "PENDING" as const, availableAt: Math.max(at, now) });
  switch (outcome) {
    case "SUCCEEDED":
    case "CANCELLED":
      return { state: outcome };
    case "RELEASED":
      return again(now);
    case "DEFERRED":
      return again(retryAt ?? now + retryDelay(policy, 1));
    default:
      if (retryable === false || errors > policy.maxRetries) return { state: "FAILED" };
      return again(outcome === "LOST" ? now : (retryAt ?? now + retryDelay(policy, errors)));
  }
}
