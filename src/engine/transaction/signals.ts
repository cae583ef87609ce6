import { EventEmitter } from "node:events";
import type { Entry } from "../../events";

export type DutyName =
  "fire" | "advance" | "adopt" | "cut" | "backfill" | "promote" | "sweep" | "close" | "overdue" | "webhooks";

/** What the engine tells the rest of its own gateway. */
export class Signals extends EventEmitter<{
  /** A transaction has committed these events. */
  committed: [entries: Entry[]];
  /** Runs have been committed for these slots. */
  fired: [slots: number[]];
  /** A key has been revoked, or has lost an app. */
  keysChanged: [];
  /** A background duty has work at this time. */
  due: [duty: DutyName, at: number];
  /** A part of some work has failed, and the rest goes on. */
  failed: [error: unknown, part: string];
}> {}
