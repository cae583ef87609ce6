import { Job } from "../../entities";
import { distinct, pluck, toMilliseconds } from "../../rules";
import type { Hold } from "./hold";

/** A job that errors have stopped waits out its cool-down, and then hands out one task as a probe. */
export const tripped: Hold = {
  until({ trippedAt, coolingSince, cooldownSeconds }, now) {
    if (trippedAt === null) return null;
    const probeAt = cooldownSeconds === null ? Infinity : (coolingSince ?? trippedAt) + toMilliseconds(cooldownSeconds);
    return probeAt > now ? probeAt : null;
  },
  limit: {
    appliesTo: (job) => job.trippedAt !== null,
    room: (jobs) => jobs.map(({ running }) => 1 - running),
    started: (tasks, tx) => tx.set(Job, distinct(pluck(tasks, "jobId")), { coolingSince: tx.now }),
  },
};
