import { MINUTE } from "./durations";

/** What a clock that is off by less than this holds up is simply waited for. */
export const CLOCK_TOLERANCE = MINUTE;

export type CancelTimer = () => void;

/** The one source of time. Times are epoch milliseconds. */
export interface Clock {
  now(): number;
  /** Calls back once the clock reads `time`. A fake clock waits for the promise that the callback returns. */
  at(time: number, callback: () => void | Promise<void>): CancelTimer;
  /** Counts the time that passes, from any start, however this clock is set. A clock that is never set needs none. */
  readonly monotonic?: Clock;
}

/** The clock for every wait and every age that is kept in memory. */
export const monotonicOf = (clock: Clock): Clock => clock.monotonic ?? clock;
