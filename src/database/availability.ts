import { EventEmitter } from "node:events";
import { CLOCK_TOLERANCE, MINUTE, monotonicOf, SECOND, type Clock } from "../rules";
import type { Connector } from "./connector";
import { within } from "./deadline";
import { maybeSaved, nothingSaved, STALLED, unavailable, type Trouble } from "./trouble";

/** A process that misses its pulse for this long was frozen, and deaf to heartbeats. */
const FROZEN_AFTER_MS = 3 * SECOND;
const CHECK_WITHIN_MS = 2 * SECOND;
const STALLED_AFTER_MS = 5 * SECOND;
/** Only its own connection may be stuck, so one commit does not hold the others back for good. */
const STALLED_UNTIL_MS = MINUTE;
const SMALLEST_JUMP_MS = 2 * SECOND;

interface Commit {
  beganAt: number;
  giveUp(error: Error): void;
}

/** Takes the database's pulse every second: whether it answers, whether it can write, and whether its clock is steady. */
export class Availability extends EventEmitter<{ clockJump: [milliseconds: number] }> {
  /** What kept the database from writing at the last pulse. */
  obstacle: Trouble | null = null;

  private readonly timer = setInterval(() => void this.pulse().catch(() => undefined), SECOND).unref();
  private readonly commits = new Set<Commit>();
  private pulsing: Promise<void> | null = null;
  private pulsedAt = performance.now();
  private wasWell = true;
  private steadySince: number;
  private clockOffset: number;
  private jumpedAt = -Infinity;

  /** Under an injected clock, time that passes for the process does not pass for the leases. */
  constructor(
    private readonly connector: Connector,
    private readonly clock: Clock,
    private readonly clockIsInjected: boolean,
  ) {
    super();
    this.steadySince = clock.now();
    this.clockOffset = this.steadySince - monotonicOf(clock).now();
  }

  /** Since when this gateway has been able to record heartbeats, with no break and by one clock. */
  get since(): number {
    this.watchClock();
    const wasFrozen = !this.clockIsInjected && performance.now() - this.pulsedAt > FROZEN_AFTER_MS;
    if (wasFrozen || !this.wasWell) this.noteBreak();
    return this.steadySince;
  }

  /** How long ago the clock was last set far ahead or back. Infinity if it has not been since this gateway started. */
  get sinceClockJump(): number {
    this.watchClock();
    return monotonicOf(this.clock).now() - this.jumpedAt;
  }

  noteBreak(): void {
    this.steadySince = this.clock.now();
  }

  private watchClock(): void {
    const monotonic = monotonicOf(this.clock);
    const [before, now, after] = [monotonic.now(), this.clock.now(), monotonic.now()];
    // A pause between the readings would look like a jump.
    if (after - before > SMALLEST_JUMP_MS / 2) return;
    const jump = now - after - this.clockOffset;
    this.clockOffset += jump;
    if (Math.abs(jump) < SMALLEST_JUMP_MS) return;
    if (Math.abs(jump) >= CLOCK_TOLERANCE) this.jumpedAt = after;
    this.noteBreak();
    this.emit("clockJump", Math.round(jump));
  }

  /** Calls `giveUp` if the commit hangs while the server answers, as when it waits for a replica or for disk space. */
  watchCommit<T>(committing: Promise<T>, giveUp: Commit["giveUp"]): Promise<T> {
    const commit = { beganAt: performance.now(), giveUp };
    this.commits.add(commit);
    return committing.finally(() => this.commits.delete(commit));
  }

  private findStall(): Trouble | null {
    let stall: Trouble | null = null;
    for (const commit of this.commits) {
      const age = performance.now() - commit.beganAt;
      if (age < STALLED_AFTER_MS) break;
      commit.giveUp(maybeSaved("has not finished the commit", new Error("A commit hangs")));
      if (age < STALLED_UNTIL_MS) stall = STALLED;
    }
    return stall;
  }

  private pulse(): Promise<void> {
    return (this.pulsing ??= this.connector
      .pulse()
      .then(
        (obstacle) => {
          this.steadySince = this.since;
          this.obstacle = this.findStall() ?? obstacle;
          this.wasWell = this.obstacle === null;
          this.pulsedAt = performance.now();
        },
        (error: unknown) => {
          this.wasWell = false;
          throw unavailable("The database does not answer.", error);
        },
      )
      .finally(() => (this.pulsing = null)));
  }

  /** Takes the pulse now, and rejects unless the database can write. */
  async confirm(): Promise<void> {
    await this.pulse();
    if (this.obstacle) throw nothingSaved(this.obstacle);
  }

  /** The same, for those who cannot wait for a server that hangs. */
  async check(): Promise<void> {
    await within(CHECK_WITHIN_MS, this.pulse(), () => unavailable("The database does not answer."));
    if (this.obstacle) throw unavailable(`The database ${this.obstacle.state}.`);
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
