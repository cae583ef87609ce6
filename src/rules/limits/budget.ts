const MB = 1024 * 1024;
/** A row costs about as much time and memory as this many bytes of a payload. */
const ROW_BYTES = 400;

/** Rows and bytes as one number, which is what a budget counts. */
export const weight = (rows: number, bytes = 0): number => rows * ROW_BYTES + bytes;

/** How much is done at a time, however many jobs, slots, steps or subscribers ask for it. The rest comes next. */
export const BUDGETS = {
  /** One statement, and one turn of the event loop. */
  turn: 1 * MB,
  /** What one transaction starts or hands out. */
  work: 4 * MB,
  /** All that one transaction reads and writes, if its work can be split. */
  transaction: 16 * MB,
  /** The rows that one statement tries against a filter which no index answers. */
  triedRows: 10_000,
} as const;

export class Budget {
  used = 0;

  constructor(readonly size: number) {}

  get left(): number {
    return Math.max(this.size - this.used, 0);
  }

  /** Spends the weight if it fits. The first always fits, so that nothing is too large to be done. */
  admits(weight: number): boolean {
    if (this.used > 0 && weight > this.left) return false;
    this.used += weight;
    return true;
  }

  /** The items before the first that does not fit. */
  take<T>(items: readonly T[], weightOf: (item: T) => number): T[] {
    const over = items.findIndex((item) => !this.admits(weightOf(item)));
    return items.slice(0, over < 0 ? items.length : over);
  }
}

/** The items in order, cut into slices that each fit one turn. It reads at most one item ahead of its caller. */
export function* slices<T>(items: Iterable<T>, weightOf: (item: T) => number): Generator<T[]> {
  let slice: T[] = [];
  let used = 0;
  for (const item of items) {
    const next = weightOf(item);
    if (slice.length > 0 && used + next > BUDGETS.turn) {
      yield slice;
      [slice, used] = [[], 0];
    }
    slice.push(item);
    used += next;
  }
  if (slice.length > 0) yield slice;
}
