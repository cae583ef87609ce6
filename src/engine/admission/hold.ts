import type { Job, Task } from "../../entities";
import type { Tx } from "../transaction/tx";

export const HOLD_COLUMNS = [
  "id",
  "name",
  "enabled",
  "deletedAt",
  "deadline",
  "quietHours",
  "timezone",
  "trippedAt",
  "coolingSince",
  "cooldownSeconds",
  "maxConcurrency",
] as const;
export type HeldJob = Pick<Job, (typeof HOLD_COLUMNS)[number]>;

/** A reason to hold a job's tasks back: all of them until some time, or those over a limit. */
export interface Hold {
  /** Until when the job neither cuts nor hands out: null if it is free now, Infinity if only an edit can free it. */
  until?(job: HeldJob, now: number, appEnabled: boolean): number | null;
  limit?: Limit;
}

/** Claims on a job with a limit take turns on its row, which is what keeps the limit across gateways. */
export interface Limit {
  appliesTo(job: HeldJob): boolean;
  /** How many more tasks each of these jobs may start. They are locked. */
  room(jobs: (HeldJob & { running: number })[], tx: Tx): number[] | Promise<number[]>;
  /** Hears of the tasks that a claim starts, in the same transaction. */
  started?(tasks: Task[], tx: Tx): Promise<void>;
}
