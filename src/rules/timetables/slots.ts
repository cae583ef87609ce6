import { parseCron, type StoredCron } from "../cron";
import type { MisfirePolicy } from "../states/enums";
import { DAY, MINUTE, SECOND } from "../time/durations";

/** A slot this late still fires as usual; a later one is missed. */
export const MISFIRE_GRACE = MINUTE;

export interface Timetable {
  /** The first slot strictly after a time, or null when none follows. */
  next(after: number): number | null;
}

export interface Timing extends StoredCron {
  timezone: string;
  stepSeconds?: number | null;
}

/** The slots of a cron expression, or of a step counted from `anchor`. */
export function timetableOf({ cron, cronDialect, timezone, stepSeconds }: Timing, anchor = 0): Timetable {
  if (cron !== null) return parseCron({ cron, cronDialect, timezone });
  if (stepSeconds == null) return { next: () => null };
  const step = stepSeconds * SECOND;
  return { next: (after) => anchor + (Math.floor((after - anchor) / step) + 1) * step };
}

/** The last slot in `[from, to]`, found by halving: a long stretch costs no more than a short one. */
export function lastSlot(timetable: Timetable, from: number, to: number): number | null {
  let found: number | null = null;
  while (from <= to) {
    const middle = Math.floor((from + to) / 2);
    const slot = timetable.next(middle - 1);
    if (slot !== null && slot <= to) [found, from] = [slot, slot + 1];
    else to = middle - 1;
  }
  return found;
}

/** The start of the period that holds `now`. Eight years span the rarest expression, 29 February. */
export function currentSlot(timetable: Timetable, now: number): number | null {
  return lastSlot(timetable, now - 8 * 366 * DAY, now);
}

interface SlotRequest {
  timetable: Timetable;
  /** The first slot that has not been dealt with. */
  cursor: number;
  now: number;
  /** Exclusive. */
  endsAt: number | null;
  misfire: MisfirePolicy;
  /** The most slots to fire. */
  room: number;
}

interface SlotPlan {
  fire: number[];
  /** The first and the last of the slots that the misfire policy passes over. */
  missed: { first: number; last: number } | null;
  cursor: number | null;
}

export function planSlots({ timetable, cursor: start, now, endsAt, misfire, room }: SlotRequest): SlotPlan {
  const dueUntil = Math.min(now, (endsAt ?? Infinity) - 1);
  const plan: SlotPlan = { fire: [], missed: null, cursor: start };
  if (room <= 0) return plan;

  const missedUntil = Math.min(now - MISFIRE_GRACE - 1, dueUntil);
  if (misfire !== "RUN_ALL" && start <= missedUntil) {
    const newest = lastSlot(timetable, start, missedUntil) ?? start;
    const following = timetable.next(newest);
    const firesNewest = misfire === "RUN_LATEST" && (following === null || following > dueUntil);
    plan.cursor = firesNewest ? newest : following;
    const last = firesNewest ? lastSlot(timetable, start, newest - 1) : newest;
    if (last !== null) plan.missed = { first: start, last };
  }
  while (plan.cursor !== null && plan.cursor <= dueUntil && plan.fire.length < room) {
    plan.fire.push(plan.cursor);
    plan.cursor = timetable.next(plan.cursor);
  }
  return plan;
}
