import { DateTime } from "luxon";

const LEAST_SECONDS = 1;
const MOST_SECONDS = 86_400;
/** No server means a wait of 31 years. Some send a Unix time, in seconds or in milliseconds. */
const UNIX_SECONDS = 1e9;
const UNIX_MILLISECONDS = 1e12;

function askedFor(header: string): number | Date {
  if (/^\d+(\.\d+)?$/.test(header)) {
    const number = Number(header);
    if (number < UNIX_SECONDS) return number;
    return new Date(number < UNIX_MILLISECONDS ? number * 1000 : number);
  }
  const forms = [DateTime.fromHTTP(header), DateTime.fromRFC2822(header.replace(/ UTC$/, " GMT"))];
  if (/^\d{4}-\d\d-\d\dT/.test(header)) forms.push(DateTime.fromISO(header, { zone: "UTC" }));
  return forms.find((time) => time.isValid)?.toJSDate() ?? new Date(NaN);
}

/**
 * The seconds or the time that a Retry-After header asks for, a day ahead at most. It is null for a wait of under a
 * second, which would use up a task's retries at once, and undefined if the header is missing or cannot be read.
 */
export function readRetryAfter(header: string | undefined, now: number): number | Date | null | undefined {
  const asked = askedFor(header ?? "");
  const seconds = typeof asked === "number" ? asked : (asked.getTime() - now) / 1000;
  if (Number.isNaN(seconds)) return undefined;
  if (seconds < LEAST_SECONDS) return null;
  return seconds > MOST_SECONDS ? MOST_SECONDS : asked;
}
