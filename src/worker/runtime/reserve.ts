import type { Lease } from "./lease";
import type { ClaimedLease } from "./protocol";

/** A task that has not started by then is better off with another worker. */
const LONGEST_WAIT_MS = 400;

export interface Reserved {
  lease: Lease;
  claimed: ClaimedLease;
}

/** The tasks that were claimed ahead and wait for a slot, oldest first. */
export class Reserve {
  private readonly waiting: (Reserved & { until: number })[] = [];
  private timer?: NodeJS.Timeout;

  constructor(private readonly release: (lease: Lease, note: string) => void) {}

  get size(): number {
    return this.waiting.length;
  }

  add(tasks: Reserved[]): void {
    const until = performance.now() + LONGEST_WAIT_MS;
    for (const { lease, claimed } of tasks) this.waiting.push({ lease, claimed, until });
    this.watch();
  }

  /** A handler that blocks the event loop keeps the timer from firing, so the time is checked here too. */
  next(now: number): Reserved | undefined {
    this.releaseIfLate(now);
    let next = this.waiting.shift();
    while (next?.lease.stopReason) next = this.waiting.shift();
    return next;
  }

  releaseAll(note: string): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { lease } of this.waiting.splice(0)) if (!lease.stopReason) this.release(lease, note);
  }

  /** If the first is late, the others will be. */
  private releaseIfLate(now: number): void {
    if (now >= (this.waiting[0]?.until ?? Infinity))
      this.releaseAll("It was claimed ahead, and its worker had no slot for it in time.");
  }

  private watch(): void {
    const [first] = this.waiting;
    if (this.timer || !first) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.releaseIfLate(performance.now());
      this.watch();
    }, first.until - performance.now());
  }
}
