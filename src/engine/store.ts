import { EventEmitter } from "node:events";
import type { Database } from "../database/database";
import type { Reader } from "../database/session";
import type { Entry } from "../events/event";
import { appendEvents } from "../events/event-log";
import type { Clock } from "../rules/time/clock";
import { Refusal } from "../rules/input/refusal";
import { saveAlerts } from "./alerts/save-alerts";
import { queueWebhookCalls } from "./alerts/queue-calls";
import { FailedRows } from "./failed-rows";
import { OverBudget, TransactionMeter } from "./meter";
import { Tx, type DutyName, type GatewayIdentity } from "./tx";

interface Signals {
  /** A transaction of this gateway has committed these events. */
  committed: [entries: Entry[]];
  /** Runs have been committed for these slots. */
  fired: [slots: number[]];
  /** A background duty has work at this time. */
  due: [duty: DutyName, at: number];
  /** A part of a duty has failed, and the rest goes on. */
  failed: [error: unknown, part: string];
}

/** The database as the engine's commands use it: a change, its events and its counts commit together. */
export class Store {
  readonly signals = new EventEmitter<Signals>();
  readonly reader: Reader;
  readonly clock: Clock;
  private readonly failedRows = new Map<string, FailedRows>();

  constructor(
    readonly db: Database,
    readonly gateway: GatewayIdentity,
  ) {
    this.reader = db.reader;
    this.clock = db.clock;
  }

  /** One that is `divisible` rolls back with OverBudget if it grows too large. */
  async transact<T>(work: (tx: Tx) => Promise<T>, { divisible = false } = {}): Promise<T> {
    let written: Tx | undefined;
    try {
      const result = await this.db.transaction(async (link) => {
        const tx = new Tx(link, this.clock.now(), this.gateway, new TransactionMeter(divisible));
        const result = await work(tx);
        await queueWebhookCalls(tx, await saveAlerts(tx));
        tx.meter.divisible = false;
        await appendEvents(tx, tx.finishEvents(), tx.now, this.gateway.id);
        // Last, so that the shard's rows stay locked for the commit alone.
        await tx.counts.save(tx);
        written = tx;
        return result;
      });
      this.announce(written);
      return result;
    } catch (error) {
      // A commit whose answer was lost may have gone through, and a needless wake-up costs nothing.
      if (error instanceof Refusal && error.code === "UNAVAILABLE") this.announce(written);
      throw error;
    }
  }

  /** Does the work for all the items in one transaction, or if that is too large, in several. Returns the result of each. */
  async inParts<Item, T>(items: readonly Item[], work: (tx: Tx, some: Item[]) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (let from = 0, size = items.length; from < items.length;) {
      const some = items.slice(from, from + size);
      try {
        results.push(await this.transact((tx) => work(tx, some), { divisible: some.length > 1 }));
        from += some.length;
      } catch (error) {
        if (!(error instanceof OverBudget)) throw error;
        size = Math.ceil(some.length / 2);
      }
    }
    return results;
  }

  /** The rows of a table on which a duty has just failed. */
  failedIn(duty: string, table: string): FailedRows {
    const part = `${duty} ${table}`;
    const rows =
      this.failedRows.get(part) ??
      new FailedRows(this.clock, (error, id) => this.signals.emit("failed", error, `${part} ${id}`));
    this.failedRows.set(part, rows);
    return rows;
  }

  private announce(tx: Tx | undefined): void {
    if (tx?.events.entries.length) this.signals.emit("committed", tx.events.entries);
    if (tx?.firedSlots.length) this.signals.emit("fired", tx.firedSlots);
    for (const [duty, at] of tx?.dues ?? []) this.signals.emit("due", duty, at);
  }
}
