import type { Hold } from "./hold";

export const concurrency: Hold = {
  limit: {
    appliesTo: (job) => job.maxConcurrency !== null,
    room: (jobs) => jobs.map(({ maxConcurrency, running }) => (maxConcurrency ?? Infinity) - running),
  },
};
