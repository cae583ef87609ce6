import { setImmediate } from "node:timers/promises";
import { monotonicOf, SECOND, type CancelTimer, type Clock } from "../rules";

const PAUSE_AFTER_ERROR = SECOND / 2;

export interface DutySpec {
  /** Does one batch of work, and says when there is more. A time that has come means at once. */
  work(): Promise<number | null | void>;
  /** The longest sleep. It bounds how late the duty notices what a gateway that has died was going to do. */
  every: number;
}

/**
 * One recurring piece of the gateway's own work. It sleeps until it is due, or is woken for an earlier time.
 * It sleeps by the monotonic clock, so a clock that is set back cannot make it oversleep.
 */
export class Duty {
  private readonly monotonic = monotonicOf(this.clock);
  /** By the monotonic clock. */
  private wakeAt = Infinity;
  private cancel: CancelTimer | null = null;
  private running: Promise<void> | null = null;
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly spec: DutySpec,
    private readonly onError: (error: unknown) => void,
  ) {}

  wake(at: number): void {
    this.sleepUntil(this.toMonotonic(at));
  }

  private toMonotonic(time: number): number {
    return this.monotonic.now() + (time - this.clock.now());
  }

  private sleepUntil(wakeAt: number): void {
    if (this.stopped || wakeAt >= this.wakeAt) return;
    this.wakeAt = wakeAt;
    if (this.running) return;
    this.cancel?.();
    this.cancel = this.monotonic.at(wakeAt, () => (this.running = this.repeat()));
  }

  private async repeat(): Promise<void> {
    let next: number;
    do {
      this.wakeAt = Infinity;
      const began = this.monotonic.now();
      try {
        next = Math.min(this.toMonotonic((await this.spec.work()) ?? Infinity), began + this.spec.every);
      } catch (error) {
        if (!this.stopped) this.onError(error);
        next = this.monotonic.now() + PAUSE_AFTER_ERROR;
      }
      await setImmediate();
      next = Math.min(next, this.wakeAt);
    } while (next <= this.monotonic.now() && !this.stopped);
    this.running = null;
    this.wakeAt = Infinity;
    this.sleepUntil(next);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.cancel?.();
    await this.running;
  }
}
