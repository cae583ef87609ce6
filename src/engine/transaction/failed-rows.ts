import { isOutage, type DueSearch } from "../../database";
import { monotonicOf, SECOND, type Clock } from "../../rules";

const SKIP_FOR = 10 * SECOND;
/** With this many, the fault is the duty's and not the rows'. */
const MOST_SKIPPED = 1000;

/** The rows on which one duty has just failed. It skips them for a while, so that they hold up no others. */
export class FailedRows {
  private readonly skipUntil = new Map<number, number>();
  private readonly monotonic = monotonicOf(this.clock);

  constructor(
    private readonly clock: Clock,
    private readonly onFailure: (error: unknown, id: number) => void,
  ) {}

  get skipped(): number[] {
    for (const [id, until] of this.skipUntil) if (until <= this.monotonic.now()) this.skipUntil.delete(id);
    return [...this.skipUntil.keys()];
  }

  /** For up to `limit` rows that are due now, and not skipped. */
  search(limit: number): DueSearch {
    return { now: this.clock.now(), skipped: this.skipped, limit };
  }

  /** Does the work for all the rows. If it fails, it is done for each half, down to the rows that cause it. */
  async isolate(ids: number[], work: (some: number[]) => Promise<unknown>): Promise<void> {
    const [first] = ids;
    if (first === undefined) return;
    try {
      await work(ids);
    } catch (error) {
      if (isOutage(error) || this.skipUntil.size >= MOST_SKIPPED) throw error;
      if (ids.length === 1) {
        this.skipUntil.set(first, this.monotonic.now() + SKIP_FOR);
        return this.onFailure(error, first);
      }
      await this.isolate(ids.slice(0, ids.length >> 1), work);
      await this.isolate(ids.slice(ids.length >> 1), work);
    }
  }
}
