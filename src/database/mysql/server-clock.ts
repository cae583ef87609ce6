import { SECOND } from "../../rules";

/** A smaller step back is the error of a sample, and is waited out. A larger one is the server's clock being set. */
const LONGEST_HOLD_MS = SECOND;

/** Counts on from a sample of the server's time with the monotonic clock. The process's wall clock plays no part. */
export class ServerClock {
  private offset = 0;
  private roundTrip = Infinity;
  private latest = 0;

  constructor(private readonly monotonic = () => performance.now()) {}

  now(): number {
    const now = Math.floor(this.monotonic() + this.offset);
    if (now > this.latest || now < this.latest - LONGEST_HOLD_MS) this.latest = now;
    return this.latest;
  }

  /** Takes a time that was asked for at `sent`, and has just arrived. */
  record(time: number, sent: number): void {
    const roundTrip = this.monotonic() - sent;
    const offset = time - (sent + roundTrip / 2);
    const wasSet = Math.abs(offset - this.offset) > roundTrip / 2 + LONGEST_HOLD_MS;
    // A slow answer says little about the moment when it was read, so the bar only slowly comes down to it.
    if (wasSet || roundTrip <= this.roundTrip) [this.offset, this.roundTrip] = [offset, roundTrip];
    this.roundTrip++;
  }
}
