import { DAY, HOUR, MINUTE, SECOND, toMilliseconds } from "../../rules/time/durations";
import { parseDuration } from "../text/durations";

/** The milliseconds of a duration as a tickgate.yaml writes it. Null if it is none. */
export function readDuration(text: string): number | null {
  const seconds = parseDuration(text);
  return seconds === undefined ? null : toMilliseconds(seconds);
}

/** To a tenth of a second under a minute, and to the second above. */
export function showDuration(milliseconds: number): string {
  if (milliseconds < MINUTE) return `${(milliseconds / SECOND).toFixed(1)}s`;
  let left = milliseconds;
  return Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND })
    .map(([unit, length]) => {
      const amount = Math.floor(left / length);
      left %= length;
      return amount > 0 ? `${amount}${unit}` : "";
    })
    .join("");
}
