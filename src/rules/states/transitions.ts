import type { AttemptOutcome, RunState, TaskState } from "./enums";

const TASK_TRANSITIONS: Record<TaskState, readonly TaskState[]> = {
  PENDING: ["RUNNING", "CANCELLED", "EXPIRED"],
  RUNNING: ["SUCCEEDED", "FAILED", "CANCELLED", "PENDING"],
  SUCCEEDED: ["PENDING"],
  FAILED: ["PENDING", "CANCELLED"],
  CANCELLED: ["PENDING"],
  EXPIRED: ["PENDING", "CANCELLED"],
};

const RUN_TRANSITIONS: Record<RunState, readonly RunState[]> = {
  QUEUED: ["RUNNING", "SUSPENDED", "CANCELLED"],
  RUNNING: ["SUCCEEDED", "FAILED", "SUSPENDED", "CANCELLED"],
  SUSPENDED: ["RUNNING", "QUEUED", "CANCELLED"],
  SUCCEEDED: [],
  FAILED: ["QUEUED"],
  CANCELLED: ["QUEUED"],
  SKIPPED: [],
};

export const taskMayMove = (from: TaskState, to: TaskState): boolean => TASK_TRANSITIONS[from].includes(to);
export const runMayMove = (from: RunState, to: RunState): boolean => RUN_TRANSITIONS[from].includes(to);

export const OPEN_TASK_STATES: readonly TaskState[] = ["PENDING", "RUNNING"];
export const FINISHED_TASK_STATES: readonly TaskState[] = ["SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED"];
/** A data window in one of these states holds the watermark back. */
export const UNRESOLVED_STATES: readonly TaskState[] = ["PENDING", "RUNNING", "FAILED", "EXPIRED"];
export const OPEN_RUN_STATES: readonly RunState[] = ["QUEUED", "RUNNING", "SUSPENDED"];
export const END_RUN_STATES: readonly RunState[] = ["SUCCEEDED", "FAILED"];

export const isError = (outcome: AttemptOutcome | null): boolean =>
  outcome === "FAILED" || outcome === "TIMED_OUT" || outcome === "LOST";
