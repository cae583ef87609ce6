import { DAY, HOUR, MINUTE, SECOND } from "./durations";
import { LIMITS } from "../limits/limits";
import { badInput, overLimit, quote } from "../input/refusal";
import { nextClockChange, toWall } from "./zone";

/** Milliseconds since midnight, `end` exclusive. It crosses midnight when `end` is below `start`. */
interface Range {
  start: number;
  end: number;
}

function parseTime(text: string): number | null {
  const match = /^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?$/.exec(text.trim());
  if (!match) return null;
  const time = Number(match[1]) * HOUR + Number(match[2]) * MINUTE + Number(match[3] ?? 0) * SECOND;
  return time <= DAY ? time : null;
}

function parseRange(text: string): Range | null {
  const [start, end, extra] = text.split("-", 3).map(parseTime);
  return start == null || end == null || extra !== undefined ? null : { start, end };
}

function formatTime(time: number): string {
  return time === DAY ? "24:00" : new Date(time).toISOString().slice(11, time % MINUTE === 0 ? 16 : 19);
}

/** Returns each range as `HH:mm-HH:mm`, with seconds only where they are not zero. */
export function checkQuietHours(field: string, ranges: string[]): string[] {
  if (ranges.length > LIMITS.itemsPerCall) {
    throw overLimit(field, `has ${ranges.length} ranges, over the limit of ${LIMITS.itemsPerCall}. Join some.`);
  }
  return ranges.map((text) => {
    const range = parseRange(text);
    if (!range) {
      throw badInput(field, `${quote(text)} is not a range of times. Use the 24-hour clock, as in "22:00-06:00".`);
    }
    const { start, end } = range;
    if (start === end || start % DAY === end) {
      throw badInput(field, `${quote(text)} ends as it starts. Change one end, or write "00:00-24:00" for all day.`);
    }
    return `${formatTime(start % DAY)}-${formatTime(end)}`;
  });
}

/** How much of the range is left at a time of day: nothing when the time is outside it. */
function timeLeft({ start, end }: Range, time: number): number {
  if (start < end) return time >= start && time < end ? end - time : 0;
  return time >= start ? DAY - time + end : Math.max(0, end - time);
}

/** Null when it is not quiet, else the end of the quiet stretch, or a time to look again if the stretch has none. */
export function quietUntil(ranges: string[], zone: string, now: number): number | null {
  if (ranges.length === 0) return null;
  const parsed = ranges.flatMap((text) => parseRange(text) ?? []);
  let at = now;
  while (at < now + 2 * DAY) {
    const time = ((toWall(at, zone) % DAY) + DAY) % DAY;
    const left = Math.max(0, ...parsed.map((range) => timeLeft(range, time)));
    if (left === 0) break;
    // Moving the clocks can take them out of a range before its end.
    at = nextClockChange(at, at + left, zone) ?? at + left;
  }
  return at === now ? null : at;
}
