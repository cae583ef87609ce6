import type { Hold } from "./hold";

export const disabled: Hold = {
  until: (job, _now, appEnabled) => (appEnabled && job.enabled ? null : Infinity),
};
