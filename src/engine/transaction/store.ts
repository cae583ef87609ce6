import { isOutage, type Database } from "../../database";
import { FailedRows } from "./failed-rows";
import { OverBudget } from "./meter";
import { RunCache } from "./run-cache";
import { Signals } from "./signals";
import { Tx, type GatewayIdentity } from "./tx";

export type { Tx };

export type Transactor = Pick<Store, "transact">;

/** The database as the engine's commands use it: a change, its events and its counts commit together. */
export class Store {
  readonly signals = new Signals();
  readonly reader = this.db.reader;
  readonly clock = this.db.clock;
  readonly runCache = new RunCache(this.db.availability);
  private readonly failedRows = new Map<string, FailedRows>();

  constructor(
    readonly db: Database,
    readonly gateway: GatewayIdentity,
  ) {}

  /** One that is `divisible` rolls back with OverBudget if it grows too large. */
  async transact<T>(work: (tx: Tx) => Promise<T> | T, { divisible = false } = {}): Promise<T> {
    let written: { result: T; tell: () => void } | undefined;
    try {
      const { result, tell } = await this.db.transaction(
        async (link) => (written = await Tx.carryOut(link, this, divisible, work)),
      );
      tell();
      return result;
    } catch (error) {
      if (written && isOutage(error)) {
        // A commit whose answer was lost may have gone through. A needless wake-up costs nothing, but a cache must be sure.
        written.tell();
        this.runCache.clear();
      }
      throw error;
    }
  }

  /** Does the work for all the items in one transaction, or if that is too large, in several. Returns the result of each. */
  async inParts<Item, T>(
    items: readonly Item[],
    work: (tx: Tx, some: Item[]) => Promise<T>,
    through: Transactor = this,
  ): Promise<T[]> {
    const results: T[] = [];
    for (let from = 0, size = items.length; from < items.length;) {
      const some = items.slice(from, from + size);
      try {
        results.push(await through.transact((tx) => work(tx, some), { divisible: some.length > 1 }));
        from += some.length;
      } catch (error) {
        if (!(error instanceof OverBudget)) throw error;
        size = Math.ceil(some.length / 2);
      }
    }
    return results;
  }

  failedIn(duty: string, table: string): FailedRows {
    const part = `${duty} ${table}`;
    const rows =
      this.failedRows.get(part) ??
      new FailedRows(this.clock, (error, id) => this.signals.emit("failed", error, `${part} ${id}`));
    this.failedRows.set(part, rows);
    return rows;
  }
}
