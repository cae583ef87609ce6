import { DAY } from "./durations";
import { LIMITS } from "../limits/limits";
import { badInput, overLimit, quote } from "../input/refusal";
import { fromWall, toWall } from "./zone";

const DATE_LENGTH = "yyyy-MM-dd".length;

const isoDate = (wall: number): string => new Date(wall).toISOString().slice(0, DATE_LENGTH);

function isDate(text: string): boolean {
  const midnight = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // Date.parse rolls 30 February over into March.
  return !Number.isNaN(midnight) && isoDate(midnight) === text;
}

/** Returns each entry as `2027-01-01` or `2027-02-06..2027-02-12`, whose ends are both excluded. */
export function checkExcludedDates(field: string, dates: string[]): string[] {
  if (dates.length > LIMITS.itemsPerCall) {
    throw overLimit(field, `has ${dates.length} entries, over the limit of ${LIMITS.itemsPerCall}. Use ranges.`);
  }
  return dates.map((text) => {
    const ends = text.split("..", 3).map((end) => end.trim());
    if (ends.length > 2 || !ends.every(isDate)) {
      throw badInput(
        field,
        `${quote(text)} is not a real date or a range of them. Write "2027-01-01" or "2027-02-06..2027-02-12".`,
      );
    }
    if (ends[0]! > ends.at(-1)!) throw badInput(field, `${quote(text)} runs backwards. Put the earlier date first.`);
    return ends.join("..");
  });
}

/** The local date of an instant, if it is excluded, and when the next local day starts. */
export function exclusionAt(dates: string[], zone: string, at: number): { date: string; until: number } | null {
  if (dates.length === 0) return null;
  const wall = toWall(at, zone);
  const date = isoDate(wall);
  if (!dates.some((entry) => entry.slice(0, DATE_LENGTH) <= date && date <= entry.slice(-DATE_LENGTH))) return null;

  const midnight = (Math.floor(wall / DAY) + 1) * DAY;
  const until = fromWall(midnight, zone);
  // Clocks that go back across midnight reach it twice, and the first time may have passed.
  return { date, until: until > at ? until : at + midnight - wall };
}
