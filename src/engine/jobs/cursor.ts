import type { Job } from "../../entities";
import { alignDown, checkOrder, currentSlot, isTimed, planSlots, SECOND, timetableOf } from "../../rules";
import type { Tx } from "../transaction/tx";

/** The present, as the job's slots and windows see it. */
export const dataNow = (job: Job, now: number): number => now - job.offsetSeconds * SECOND;

/** A step's slots count from the cursor. */
export const timetableFor = (job: Job, anchor = job.nextDataTime ?? job.startsAt ?? 0) => timetableOf(job, anchor);

export const keepsEverySlot = (job: Job): boolean => job.mode === "DATA" || job.misfire === "RUN_ALL";

const firstFrom = (job: Job, time: number, anchor?: number) => timetableFor(job, anchor).next(time - 1);

/** Has the cutter look at the job, which works out when it is really due. */
export function wakeCutter(tx: Tx, job: Pick<Job, "mode" | "dueAt">): void {
  if (!isTimed(job)) return;
  job.dueAt = tx.now;
  tx.wakeDuty("cut");
}

export function placeCursor(job: Job, time: number): void {
  job.nextDataTime = job.mode === "DATA" ? time : firstFrom(job, time, time);
}

/** Where the next task will start, once the misfire policy has passed over what it misses. */
export function nextToCut(job: Job, now: number): number | null {
  const { nextDataTime: cursor, endsAt, misfire } = job;
  if (cursor === null || keepsEverySlot(job)) return cursor;
  const plan = planSlots({ timetable: timetableFor(job), cursor, now: dataNow(job, now), endsAt, misfire, room: 1 });
  return plan.fire[0] ?? plan.cursor;
}

/** Only RUN_ALL makes up for slots that lie in the past. */
function passOverThePast(job: Job, now: number): void {
  const cursor = job.nextDataTime;
  if (job.mode === "TIME" && cursor !== null && cursor <= dataNow(job, now))
    job.nextDataTime = timetableFor(job).next(dataNow(job, now));
}

export function startCursor(tx: Tx, job: Job): void {
  if (!isTimed(job)) return;
  const given = job.startsAt;
  const { stepSeconds, timezone } = job;
  job.startsAt ??=
    stepSeconds === null ? (currentSlot(timetableOf(job), tx.now) ?? tx.now) : alignDown(tx.now, stepSeconds, timezone);
  checkOrder("startsAt", job.startsAt, "endsAt", job.endsAt);
  placeCursor(job, job.startsAt);
  const startsNow = given === dataNow(job, tx.now);
  if (given === null || (job.misfire !== "RUN_ALL" && !startsNow)) passOverThePast(job, tx.now);
  wakeCutter(tx, job);
}

/** After the job or its app has been enabled again. */
export function resumeCutting(tx: Tx, job: Job): void {
  if (job.misfire !== "RUN_ALL") passOverThePast(job, tx.now);
  wakeCutter(tx, job);
}

/** After an edit. A DATA job's cursor never moves, which is what keeps its windows tiling. */
export function adjustCursor(tx: Tx, job: Job, before: Job): void {
  const retimed =
    job.stepSeconds !== before.stepSeconds ||
    (job.cron !== null && (["cron", "cronDialect", "timezone"] as const).some((field) => job[field] !== before[field]));
  if (job.mode === "TIME" && retimed) {
    // A longer offset must not bring back the slots that have fired under the shorter one.
    const soonest = Math.max(dataNow(job, tx.now), dataNow(before, tx.now)) + 1;
    const behind = job.misfire === "RUN_ALL" ? Math.min(job.nextDataTime ?? soonest, soonest) : soonest;
    const from = job.startsAt !== null && job.startsAt > soonest ? job.startsAt : behind;
    const anchor =
      job.stepSeconds === null || from === job.startsAt ? from : alignDown(from, job.stepSeconds, job.timezone);
    job.nextDataTime = firstFrom(job, from, anchor);
  }
  // With no due time it has stood still: disabled, or past its end or its deadline.
  const revived = before.dueAt === null || (job.enabled && !before.enabled) || job.offsetSeconds < before.offsetSeconds;
  if (revived) resumeCutting(tx, job);
  else wakeCutter(tx, job);
}
