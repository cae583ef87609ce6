import { isOutage } from "../../database";
import { pluck } from "../../rules";

const ITEMS_PER_TRANSACTION = 2000;
/** Calls wait this long behind a transaction in flight, so that one stuck on a lock does not hold them all. */
const PATIENCE_MS = 250;
const MOST_IN_FLIGHT = 4;

interface Queued<Call, Result> {
  call: Call;
  size: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Lets the calls that arrive during one transaction share the next, and with it one synced commit. */
export class Merger<Call, Result> {
  private readonly queue: Queued<Call, Result>[] = [];
  private inFlight = 0;
  private timer: NodeJS.Timeout | undefined;
  private soon: NodeJS.Immediate | undefined;

  /** `carryOut` gives one result for each call, in order. */
  constructor(
    private readonly carryOut: (calls: Call[]) => Promise<Result[]>,
    private readonly onIdle?: () => void,
  ) {}

  submit(call: Call, size: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.queue.push({ call, size, resolve, reject });
      // The calls that are read in this turn of the event loop go together.
      if (this.inFlight === 0) this.soon ??= setImmediate(() => this.dispatch());
      else this.timer ??= setTimeout(() => this.dispatch(), PATIENCE_MS);
    });
  }

  private dispatch(): void {
    clearTimeout(this.timer);
    this.timer = this.soon = undefined;
    if (this.queue.length === 0 || this.inFlight === MOST_IN_FLIGHT) return;
    let size = 0;
    const tooMany = this.queue.findIndex((queued) => (size += queued.size) > ITEMS_PER_TRANSACTION);
    this.inFlight++;
    void this.settle(this.queue.splice(0, tooMany < 0 ? Infinity : Math.max(tooMany, 1))).then(() => {
      this.inFlight--;
      this.dispatch();
      if (this.inFlight === 0) this.onIdle?.();
    });
  }

  private async settle(batch: Queued<Call, Result>[]): Promise<void> {
    try {
      const results = await this.carryOut(pluck(batch, "call"));
      results.forEach((result, at) => batch[at]?.resolve(result));
    } catch (error) {
      if (batch.length === 1 || isOutage(error)) {
        for (const queued of batch) queued.reject(error);
      } else {
        // One call spoiled it and must fail alone, or together they were over the budget.
        await this.settle(batch.slice(0, batch.length >> 1));
        await this.settle(batch.slice(batch.length >> 1));
      }
    }
  }
}
