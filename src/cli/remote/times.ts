import { DateTime } from "luxon";
import { badInput, quote } from "../../rules/input/refusal";
import { isoTime } from "../../rules/values/text";
import { parseIsoTime } from "../text/iso-time";
import { readDuration } from "./duration";

const LOCAL = "system";
const DATE_AND_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d.*)?$/i;

/** A time from the command line, as the API takes it. One without an offset is read in the zone. */
export function readTime(flag: string, text: string, zone = LOCAL, otherForms = ""): string {
  if (text.toLowerCase() === "now") return isoTime(Date.now());
  const iso = text.trim().replace(" ", "T");
  const time = parseIsoTime(iso, zone);
  if (DATE_AND_TIME.test(iso) && time !== null) return isoTime(time);
  const forms = `2027-03-01, "2027-03-01 14:30" or 2027-03-01T14:30:00Z${otherForms}`;
  throw badInput(flag, `${quote(text)} is not a time. Write it as ${forms}.`);
}

/** The same, or a duration, which means that long ago. */
export function readPastTime(flag: string, text: string, zone?: string): string {
  const ago = readDuration(text);
  return ago === null || ago > Date.now()
    ? readTime(flag, text, zone, ", or as 2h for two hours ago")
    : isoTime(Date.now() - ago);
}

export interface PeriodFlags {
  since?: string;
  until?: string;
}

export const periodOf = ({ since, until }: PeriodFlags) => ({
  since: since === undefined ? undefined : readPastTime("--since", since),
  until: until === undefined ? undefined : readPastTime("--until", until),
});

/** To the second and with its offset, in a form that `readTime` takes back. */
export function showTime(time: string | null, zone = LOCAL): string | null {
  if (time === null) return null;
  const zoned = DateTime.fromISO(time, { zone, locale: "en-US" });
  return zoned.toFormat(zoned.offset === 0 ? "yyyy-MM-dd HH:mm:ss'Z'" : "yyyy-MM-dd HH:mm:ssZZ");
}
