import { setting, withColumns, type Stored } from "./setting";
import { PRIORITY } from "./shared";
import { Types } from "./types";

/** A plan stores its steps, and `checkSteps` checks them, since their rules depend on each other. */
export const STEP_SETTINGS = {
  name: setting(Types.name, "Unique in the schedule. Not success, error or suspend.", { required: true }),
  job: setting(Types.reference, "The name of a MANUAL or TIME job in the same app.", { column: false }),
  schedule: setting(Types.reference, "The name of a child schedule, which makes this one a group.", { column: false }),
  params: setting(Types.template, "Laid over the run's params. Its strings may hold date templates."),
  next: setting(Types.text, "SERIAL: a step, success or error.", {
    defaultText: "the following step, or success after the last",
  }),
  onError: setting(Types.text, "SERIAL: a step, success, error or suspend.", { defaultText: "error" }),
  needs: setting(Types.list(Types.text), "CONCURRENT: the steps that must succeed first.", { default: [] }),
  priority: setting(PRIORITY.type, "Of its task: higher goes first.", { defaultText: "the schedule's" }),
  maxRetries: setting(Types.retries, "How often its task is tried again.", {
    defaultText: "the schedule's stepMaxRetries, else the job's",
  }),
  retryDelaySeconds: setting(Types.delay, "The wait before its task is tried again.", {
    defaultText: "the schedule's stepRetryDelaySeconds, else the job's",
  }),
};

/** Those that a plan stores as they are given. */
export const STEP_FIELDS = withColumns(STEP_SETTINGS).map(([field]) => field as keyof Stored<typeof STEP_SETTINGS>);
