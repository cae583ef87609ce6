import { DAY } from "../time/durations";
import { fromWall, nextClockChange, offsetAt, toWall } from "../time/zone";
import type { Calendar } from "./calendar";

/** Clock changes follow the calendar, which repeats within 40 years, so what falls in this many gaps always will. */
const MAX_CLOCK_CHANGES = 100;

/** Each reading fires once, when the clocks first reach it. */
export function nextFixedTime(calendar: Calendar, after: number, zone: string): number | null {
  let wall = calendar.firstFrom(toWall(after, zone) + 1);
  while (wall !== null) {
    const at = fromWall(wall, zone);
    if (at > after) return at;
    wall = calendar.firstFrom(wall + 1);
  }
  return null;
}

/** A reading fires whenever the clocks show it: twice in a repeated hour, and not at all in a gap. */
export function nextElapsedTime(calendar: Calendar, after: number, zone: string): number | null {
  let from = after + 1;
  for (let changes = 0; changes < MAX_CLOCK_CHANGES;) {
    const offset = offsetAt(from, zone);
    const at = (calendar.firstFrom(from + offset) ?? Infinity) - offset;
    const change = nextClockChange(from, Math.min(at, from + DAY), zone);
    if (change !== null) {
      from = change;
      changes++;
    } else if (at === Infinity) {
      return null;
    } else if (at <= from + DAY) {
      return at;
    } else {
      // Clocks move by a day at most, so only changes that near to either end can alter the answer.
      from = Math.max(from + DAY, at - DAY);
    }
  }
  return null;
}
