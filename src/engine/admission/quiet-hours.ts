import { quietUntil } from "../../rules/time/quiet-hours";
import type { Hold } from "./hold";

export const quietHours: Hold = {
  until: (job, now) => (job.quietHours.length === 0 ? null : quietUntil(job.quietHours, job.timezone, now)),
};
