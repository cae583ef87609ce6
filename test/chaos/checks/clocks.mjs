import { jumpsOf } from "./clock-jumps.mjs";

/** Far more than a gateway misjudges the database's clock by, and far less than the smallest skew. */
const TOLERANCE_MS = 5000;

/** Every gateway keeps the database's time, and by that time nothing happens early. */
export function* wrongTimes(evidence) {
  const { beganAt, streams, stored } = evidence;
  const jumps = jumpsOf(evidence);
  const inJump = (at) => jumps.some(({ from, to, aheadMs }) => at - aheadMs > from - TOLERANCE_MS && at - aheadMs < to);
  for (const { cursor, at, heardAt } of [...streams.tasks, ...streams.runs]) {
    if ((at > heardAt + TOLERANCE_MS && !inJump(at)) || at < beganAt - TOLERANCE_MS)
      yield `event_${cursor} is dated ${at - heardAt} ms from when it was heard`;
  }
  for (const { id, trigger, createdAt, scheduledFor } of stored.runs) {
    if (trigger === "CRON" && createdAt < scheduledFor) yield `run_${id} fired ${scheduledFor - createdAt} ms early`;
  }
  for (const { id, job, createdAt, dataTime, dataEnd } of stored.tasks) {
    const dueAt = job === "window" ? dataEnd : dataTime;
    if (createdAt < dueAt) yield `task_${id} was cut ${dueAt - createdAt} ms early`;
  }
  for (const { taskId, number, outcome, endedAt, expiresAt } of stored.attempts) {
    if (outcome === "LOST" && endedAt < expiresAt)
      yield `attempt ${number} of task_${taskId} was taken for lost ${expiresAt - endedAt} ms early`;
  }
}
