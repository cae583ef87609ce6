import { takeTurn, turnIsOver } from "../../database";
import type { App, Schedule } from "../../entities";
import { exclusionAt, timetableOf } from "../../rules";
import type { Tx } from "../transaction/tx";

type Before = Pick<Schedule, "cron" | "cronDialect" | "timezone" | "startsAt" | "excludedDates" | "dueAt">;

export const withinEnd = ({ endsAt }: Pick<Schedule, "endsAt">, slot: number | null): number | null =>
  slot !== null && slot < (endsAt ?? Infinity) ? slot : null;

/** The earliest time that may fire. Only RUN_ALL looks back: to a past start, or to where it stood still. */
function resumeFrom(schedule: Schedule, before: Before | null, now: number): number {
  const { startsAt, nextSlot, lastSlot, misfire } = schedule;
  const soonest = startsAt === now ? now : now + 1;
  const newStart = startsAt !== null && startsAt !== before?.startsAt;
  const back = misfire !== "RUN_ALL" ? soonest : newStart ? startsAt : Math.min(nextSlot ?? soonest, soonest);
  return Math.max(back, startsAt ?? -Infinity, (lastSlot ?? -Infinity) + 1);
}

/** Sets the cursor and the due time after a create, an edit or a switch of the app. None of them fires for the past. */
export function armSchedule(tx: Tx, schedule: Schedule, app: App, before: Before | null): void {
  const retimed = (["cron", "cronDialect", "timezone", "startsAt"] as const).some(
    (field) => schedule[field] !== before?.[field],
  );
  // The cursor jumps over the rest of an excluded day, so it comes back when today is excluded no longer.
  const excludesToday = (dates: string[]) => Boolean(exclusionAt(dates, schedule.timezone, tx.now));
  const reprieved = excludesToday(before?.excludedDates ?? []) && !excludesToday(schedule.excludedDates);
  if (retimed || reprieved || before?.dueAt === null)
    schedule.nextSlot = timetableOf(schedule).next(resumeFrom(schedule, before, tx.now) - 1);
  schedule.dueAt = schedule.enabled && app.enabled ? withinEnd(schedule, schedule.nextSlot) : null;
  tx.wakeDuty("fire", schedule.dueAt);
}

/** The next times at which it will start a run: excluded dates are left out. */
export async function upcomingSlots(schedule: Schedule, count: number): Promise<number[]> {
  const timetable = timetableOf(schedule);
  const slots: number[] = [];
  let slot = withinEnd(schedule, schedule.nextRunAt);
  // An exclusion can span centuries, so the search gives up after ten years' worth of excluded days.
  for (let passedOver = 0; slot !== null && slots.length < count && passedOver < 3660;) {
    if (turnIsOver()) await takeTurn();
    const excluded = exclusionAt(schedule.excludedDates, schedule.timezone, slot);
    if (excluded) passedOver++;
    else slots.push(slot);
    slot = withinEnd(schedule, timetable.next(excluded ? excluded.until - 1 : slot));
  }
  return slots;
}
