import { quietUntil } from "../../rules";
import type { Hold } from "./hold";

export const quietHours: Hold = {
  until: (job, now) => quietUntil(job.quietHours, job.timezone, now),
};
