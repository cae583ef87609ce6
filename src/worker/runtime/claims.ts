import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, SendOptions } from "./connection";
import type { Settings } from "./options";
import { type BareLease, CALL_ITEMS, type ClaimedLease, claimAhead, claimTasks, recoverLeases } from "./protocol";
import { hasCode, isFault, messageOf } from "../client/request-error";

/** How many more tasks a worker can take: to start now, and to start within moments. */
export interface Room {
  free: number;
  ahead: number;
}

export interface Taker {
  room(): Room;
  quickHandlers(): string[];
  /** A claim has got fewer tasks ahead than it asked for: the backlog has ended, or more urgent work has come. */
  slowDown(): void;
  /** `delayed` says that the leases may be older than the reply that brings them, and `ahead` that some may have to wait. */
  take(leases: ClaimedLease[], how: { delayed: boolean; ahead: boolean }): void;
  /** Hands back leases whose tasks it never started. */
  release(leases: BareLease[], note: string): void;
  /** Fails a task that no reply can bring. */
  fail(lease: BareLease, reason: string): void;
  /** Sends the reports that have waited for the next claim. */
  flush(): void;
  /** A call that passes whenever the gateway can be reached. */
  probe(): Promise<void>;
  refused(error: Error): void;
  /** The last claim has ended. */
  stopped(): void;
}

// A gateway that is draining answers waiting claims at once, which must not make a busy loop.
const SHORTEST_EMPTY_CLAIM_MS = 100;
const RECOVERY_MS = 2000;
const REFUSED_CLAIM_PAUSE_MS = 1000;
const OLD_GATEWAY_PAUSE_MS = 60_000;
const CEILING_GROWTH = 1.125;
export const STOPPING = "Its worker was stopping.";

/** Asks for as many tasks as there is room for, one claim at a time. */
export class Claims {
  private readonly handlers: string[];
  private claiming = false;
  /** The largest claim to make. It halves when a claim's reply does not arrive, and grows back slowly. */
  private ceiling = CALL_ITEMS;
  /** Whether the last claim asked ahead, and got all of it. Otherwise the next has to wait until a slot is free. */
  private gotAll = false;
  /** When to claim ahead again, after a gateway has turned out to be too old for it. */
  private aheadFrom = 0;

  constructor(
    private readonly connection: Connection,
    private readonly settings: Settings,
    private readonly signal: AbortSignal,
    private readonly taker: Taker,
  ) {
    this.handlers = [...settings.handlers.keys()];
  }

  get idle(): boolean {
    return !this.claiming;
  }

  /** Whether it is working through a backlog, so that its next claim is only moments away. */
  get inBacklog(): boolean {
    return this.gotAll && !this.signal.aborted;
  }

  wake(): void {
    if (this.claiming || this.signal.aborted) return;
    this.claiming = true;
    // Counting the room after this turn of the event loop takes in every handler that finishes during it.
    setImmediate(() => void this.fill());
  }

  private async fill(): Promise<void> {
    const { limit, ahead } = this.nextClaim();
    try {
      if (limit + ahead > 0) await this.claim(limit, ahead);
    } catch (error) {
      if (!this.signal.aborted) this.taker.refused(error as Error);
    }
    this.claiming = false;
    if (this.signal.aborted) this.taker.stopped();
    else if (limit + ahead > 0) this.wake();
  }

  private nextClaim(): { limit: number; ahead: number } {
    const { free, ahead } = this.taker.room();
    const most = this.signal.aborted ? 0 : Math.floor(this.ceiling);
    const limit = Math.min(free, most);
    const mayGoAhead = performance.now() >= this.aheadFrom && (limit > 0 || this.gotAll);
    return { limit, ahead: mayGoAhead ? Math.min(ahead, most - limit) : 0 };
  }

  private async claim(limit: number, ahead: number): Promise<void> {
    const { connection, handlers, signal } = this;
    const { timeoutMs } = this.settings;
    // Reports wait for the answer in a backlog, so the claim itself must not wait.
    const inBacklog = this.gotAll;
    const waitMs = inBacklog ? 0 : this.settings.waitMs;
    const claimKey = randomUUID();
    const more = ahead > 0 && { ahead, quickHandlers: this.taker.quickHandlers() };
    const claim = { handlers, limit, waitSeconds: waitMs / 1000, claimKey, ...more };
    const options = { signal, timeoutMs: waitMs + timeoutMs, waits: true };
    const startedAt = performance.now();
    const failuresBefore = connection.failures;

    const call = () => this.send<ClaimedLease>(more ? claimAhead : claimTasks, claim, options);
    const checked = () => connection.detectBlock(call, () => this.taker.probe());

    let leases: ClaimedLease[];
    this.taker.flush();
    try {
      leases = await connection.persistUnlessFaulty(checked, undefined, signal);
    } catch (error) {
      if (signal.aborted) return this.releaseAtStop(claimKey);
      if (hasCode(error, "LIMIT_EXCEEDED") || isFault(error)) return this.afterFailure(claimKey, limit + ahead, error);
      if (!more || !hasCode(error, "BAD_USER_INPUT")) throw error;
      this.aheadFrom = performance.now() + OLD_GATEWAY_PAUSE_MS;
      this.gotAll = false;
      return;
    }
    this.gotAll = ahead > 0 && leases.length === limit + ahead;
    if (!this.gotAll) this.taker.flush();
    if (!this.gotAll && ahead > 0) this.taker.slowDown();
    this.ceiling = Math.min(this.ceiling * CEILING_GROWTH, CALL_ITEMS);
    if (leases.length > 0)
      return this.taker.take(leases, { delayed: connection.failures > failuresBefore, ahead: leases.length > limit });
    const pause = startedAt + SHORTEST_EMPTY_CLAIM_MS - performance.now();
    if (!inBacklog && pause > 0) await sleep(pause, undefined, { signal });
  }

  /** A claim that a stop cuts off may have been granted, and its leases could run out during the grace period. */
  private async releaseAtStop(claimKey: string): Promise<void> {
    const timeoutMs = Math.min(this.settings.timeoutMs, RECOVERY_MS);
    this.taker.release(await this.recover(claimKey, { timeoutMs }), STOPPING);
  }

  /**
   * The leases may have been granted, with a reply that is too large or that one task spoils. They go back, and
   * smaller claims take them again, until they arrive or the one to blame is alone.
   */
  private async afterFailure(claimKey: string, limit: number, error: unknown): Promise<void> {
    const { connection, signal } = this;
    // What this cannot bring back runs out, or is released when the worker disconnects.
    const leases = await connection
      .persistUnlessFaulty(() => this.recover(claimKey, { signal }), undefined, signal)
      .catch(() => []);
    const [first, second] = leases;
    if (first && !second) return this.taker.fail(first, messageOf(error));
    if (first || hasCode(error, "LIMIT_EXCEEDED")) this.ceiling = Math.ceil((leases.length || limit) / 2);
    connection.noteOutage(error);
    if (first) this.taker.release(leases, "The reply to its claim did not arrive.");
    else await sleep(REFUSED_CLAIM_PAUSE_MS, undefined, { signal });
  }

  /** Repeating a claim's key for a handler that no job has brings its leases back, and takes nothing new. */
  private recover(claimKey: string, options: SendOptions): Promise<BareLease[]> {
    return this.send(recoverLeases, { handlers: [claimKey], limit: CALL_ITEMS, claimKey }, options);
  }

  private async send<Lease>(operation: typeof claimTasks, claim: object, options: SendOptions): Promise<Lease[]> {
    const body = (workerId: string) => operation(JSON.stringify({ workerId, ...claim }));
    const reply = await this.connection.sendAsWorker<{ claimTasks: { leases: Lease[] } }>(body, options);
    return reply.claimTasks.leases;
  }
}
