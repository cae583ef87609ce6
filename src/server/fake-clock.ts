import { setImmediate } from "node:timers/promises";
import type { CancelTimer, Clock } from "../rules/time/clock";

interface Timer {
  /** How long until it is due. */
  left(): number;
  callback: () => void | Promise<void>;
}

/** A clock for tests, which moves only when told to. Several gateways may share one. */
export class FakeClock implements Clock {
  readonly monotonic: Clock = {
    now: () => this.passed,
    at: (time, callback) => this.add({ left: () => time - this.passed, callback }),
  };
  private time: number;
  private passed = 0;
  private readonly timers = new Set<Timer>();
  private readonly inFlight = new Set<Promise<void>>();

  constructor(start: Date | string | number = Date.now()) {
    this.time = new Date(start).getTime();
  }

  now(): number {
    return this.time;
  }

  at(time: number, callback: Timer["callback"]): CancelTimer {
    return this.add({ left: () => time - this.time, callback });
  }

  private add(timer: Timer): CancelTimer {
    this.timers.add(timer);
    if (timer.left() <= 0) void setImmediate().then(() => this.fireDue());
    return () => this.timers.delete(timer);
  }

  private fireDue(): void {
    for (const timer of [...this.timers].sort((a, b) => a.left() - b.left())) {
      if (timer.left() > 0 || !this.timers.delete(timer)) continue;
      const work: Promise<void> = Promise.resolve(timer.callback()).finally(() => this.inFlight.delete(work));
      this.inFlight.add(work);
    }
  }

  /** Resolves when the gateways have done all that is due at the present time. */
  async settle(): Promise<void> {
    for (this.fireDue(); this.inFlight.size > 0; this.fireDue()) await Promise.all(this.inFlight);
  }

  /**
   * Jumps ahead, and settles. To a gateway a long jump is like time in which it was down, so misfire policies apply;
   * give `step` to pass through the time in stretches of that many milliseconds instead.
   */
  async advance(milliseconds: number, { step = milliseconds } = {}): Promise<void> {
    const end = this.passed + milliseconds;
    await this.settle();
    while (this.passed < end) {
      const stretch = Math.min(Math.max(step, 1), end - this.passed);
      this.passed += stretch;
      this.time += stretch;
      await this.settle();
    }
  }

  advanceTo(time: Date | string | number, options?: { step?: number }): Promise<void> {
    return this.advance(new Date(time).getTime() - this.time, options);
  }

  /** Sets the clock ahead or back while no time passes, as a fault or a correction does, and settles. */
  async setBy(milliseconds: number): Promise<void> {
    await this.settle();
    this.time += milliseconds;
    await this.settle();
  }
}
