import { CALL_ITEMS } from "./protocol";

/** A worker claims ahead as many tasks as it has finished in this much time at work. */
const HORIZON_MS = 80;
/** A handler is quick while its recent tasks take less than this on average. */
const QUICK_MS = 100;
/** The weight of the latest task in that average. */
const LATEST_WEIGHT = 1 / 8;

/** Measures how fast the handlers go, which says how many tasks are worth claiming ahead. */
export class Pace {
  private readonly meanMs = new Map<string, number>();
  /** When the latest tasks of quick handlers ended, in time at work. It is a ring, which `ends` counts into. */
  private readonly endedAt = new Float64Array(CALL_ITEMS).fill(-Infinity);
  private ends = 0;
  /** Time with no task to run is left out, or a slow gateway would make the claims smaller and so more. */
  private idleMs = 0;
  private idleSince: number | null = 0;

  pause(now: number): void {
    this.idleSince = now;
  }

  resume(now: number): void {
    this.idleMs += now - (this.idleSince ?? now);
    this.idleSince = null;
  }

  /** Begins again with small claims, which double while the backlog lasts. */
  slowDown(): void {
    if (this.ends > 0) this.endedAt.fill(-Infinity);
    this.ends = 0;
  }

  record(handler: string, startedAt: number, endedAt: number): void {
    const took = endedAt - startedAt;
    const before = this.meanMs.get(handler) ?? took;
    const mean = before + (took - before) * LATEST_WEIGHT;
    this.meanMs.set(handler, mean);
    if (mean < QUICK_MS) this.endedAt[this.ends++ % CALL_ITEMS] = endedAt - this.idleMs;
  }

  ahead(now: number): number {
    const since = (this.idleSince ?? now) - this.idleMs - HORIZON_MS;
    let count = 0;
    while (count < CALL_ITEMS && this.endedAt.at((this.ends - count - 1) % CALL_ITEMS)! > since) count++;
    return count;
  }

  get quickHandlers(): string[] {
    return [...this.meanMs].filter(([, mean]) => mean < QUICK_MS).map(([handler]) => handler);
  }
}
