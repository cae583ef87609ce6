import { checkPriority, checkRetention } from "../input/checks";
import { CronDialect, MisfirePolicy } from "../states/enums";
import { setting } from "./setting";
import { Types } from "./types";

// The settings that several kinds of definition have.

export const LABELS = {
  displayName: setting(Types.label, "A label that may change; the name is the lasting key."),
  description: setting(Types.text, "Free text."),
};

export const enabledSetting = (description: string) => setting(Types.boolean, description, { default: true });

export const CRON = {
  cron: setting(Types.text, "Its timetable: 5, 6 or 7 fields, or a macro. Join several with a semicolon."),
  cronDialect: setting(Types.oneOf(CronDialect), "Whose rules the cron follows.", {
    defaultText: "UNIX, and a cron that is ambiguous is refused",
  }),
  timezone: setting(Types.zone, "The IANA zone of its cron, templates, and quiet hours or excluded dates.", {
    default: "UTC",
  }),
};

export const MISFIRE = setting(Types.oneOf(MisfirePolicy), "What becomes of a schedule's or TIME job's missed slots.", {
  default: "RUN_LATEST",
});
export const ENDS_AT = setting(Types.time, "Where its slots or windows stop, exclusive.");
export const PRIORITY = setting(Types.int(checkPriority), "Of its tasks: higher goes first.", { default: 50 });
export const RETENTION_DAYS = setting(Types.int(checkRetention), "How long its history is kept.", { default: 30 });
