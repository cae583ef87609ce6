import fc from "fast-check";
import { lastSlot, MISFIRE_GRACE, planSlots, timetableOf, type Timetable } from "../../src/rules/timetables/slots";
import { cutWindows } from "../../src/rules/timetables/windows";

const SEEDED = { seed: 20270301, numRuns: 150 };
const HOUR = 3_600_000;
const timezone = fc.constantFrom("UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu");
const cron = fc.constantFrom("*/7 * * * *", "30 2 * * *", "30 1 * * *", "0 * * * *", "15 10 3 * * *;0 */5 * * *");
const timing = fc.oneof(
  fc.record({ timezone, cron }),
  fc.record({ timezone, cron: fc.constant(null), stepSeconds: fc.integer({ min: 45, max: 20_000 }) }),
);
/** Shortly before the clocks change in New York, or on Lord Howe Island. */
const origin = fc
  .tuple(fc.constantFrom("2027-03-14", "2027-11-07", "2027-04-03T09:00Z", "2027-10-02T09:00Z"), fc.nat(6 * HOUR))
  .map(([day, offset]) => Date.parse(day) + offset);
const span = fc.nat(12 * HOUR);
const stretch = fc.tuple(timing, origin, span, fc.option(span)).map(([spec, start, elapsed, length]) => ({
  timetable: timetableOf({ cronDialect: null, ...spec }, start),
  start,
  now: start + elapsed,
  endsAt: length === null ? null : start + length + 1,
}));

function slotsIn(timetable: Timetable, from: number, to: number): number[] {
  const slots = [];
  for (let slot = timetable.next(from - 1)!; slot <= to; slot = timetable.next(slot)!) slots.push(slot);
  return slots;
}

describe("slots", () => {
  it("finds by halving the same last slot as by walking", () => {
    const agrees = fc.property(stretch, ({ timetable, start, now }) => {
      expect(lastSlot(timetable, start, now)).toBe(slotsIn(timetable, start, now).at(-1) ?? null);
    });
    fc.assert(agrees, SEEDED);
  });

  it("fires what the misfire policy says, and accounts for every other due slot as missed", () => {
    const policy = fc.constantFrom("RUN_ALL", "RUN_LATEST", "SKIP");
    const follows = fc.property(stretch, policy, ({ timetable, start, now, endsAt }, misfire) => {
      const cursor = timetable.next(start - 1)!;
      const due = slotsIn(timetable, cursor, Math.min(now, (endsAt ?? Infinity) - 1));
      const timely = due.filter((slot) => now - slot <= MISFIRE_GRACE);
      const fire = { RUN_ALL: due, SKIP: timely, RUN_LATEST: timely.length > 0 ? timely : due.slice(-1) }[misfire];
      const missed = due.slice(0, due.length - fire.length);
      expect(planSlots({ timetable, cursor, now, endsAt, misfire, room: Infinity })).toEqual({
        fire,
        missed: missed.length > 0 ? { first: missed[0], last: missed.at(-1) } : null,
        cursor: due.length > 0 ? timetable.next(due.at(-1)!) : cursor,
      });
    });
    fc.assert(follows, SEEDED);
  });

  it("catches up on every slot once, however little room each round has", () => {
    const catchesUp = fc.property(stretch, fc.integer({ min: 1, max: 9 }), ({ timetable, start, now }, room) => {
      const request = { timetable, now, endsAt: null, misfire: "RUN_ALL", room } as const;
      const rounds = [planSlots({ ...request, cursor: timetable.next(start - 1)! })];
      while (rounds.at(-1)!.fire.length > 0) rounds.push(planSlots({ ...request, cursor: rounds.at(-1)!.cursor! }));
      expect(rounds.flatMap((round) => round.fire)).toEqual(slotsIn(timetable, start, now));
      expect(rounds.every((round) => round.fire.length <= room)).toBe(true);
    });
    fc.assert(catchesUp, SEEDED);
  });

  it.each([
    [MISFIRE_GRACE, [0]],
    [MISFIRE_GRACE + 1, []],
  ])("under SKIP, %i ms after a slot, fires %j", (now, fire) => {
    const timetable = timetableOf({ cron: null, cronDialect: null, timezone: "UTC", stepSeconds: 3600 });
    expect(planSlots({ timetable, cursor: 0, now, endsAt: null, misfire: "SKIP", room: 5 }).fire).toEqual(fire);
  });

  it("passes over ten years of per-second slots in under 200 looks", () => {
    const next = jest.fn(timetableOf({ cron: null, cronDialect: null, timezone: "UTC", stepSeconds: 1 }).next);
    const now = 87_600 * HOUR;
    const plan = planSlots({ timetable: { next }, cursor: 0, now, endsAt: null, misfire: "SKIP", room: 1 });
    expect(plan.fire).toEqual([now - MISFIRE_GRACE]);
    expect(next.mock.calls.length).toBeLessThan(200);
  });
});

describe("windows", () => {
  it("cuts at each slot and at the end, only what is over, however little room each round has", () => {
    const tiles = fc.property(stretch, fc.integer({ min: 1, max: 9 }), ({ timetable, start, now, endsAt }, room) => {
      const rounds = [cutWindows({ timetable, cursor: start, now, endsAt, room })];
      while (rounds.at(-1)!.windows.length > 0)
        rounds.push(cutWindows({ timetable, cursor: rounds.at(-1)!.cursor, now, endsAt, room }));
      const ends = slotsIn(timetable, start + 1, Math.min(now, (endsAt ?? Infinity) - 1));
      if (endsAt !== null && endsAt <= now) ends.push(endsAt);
      const windows = ends.map((end, index) => ({ start: ends[index - 1] ?? start, end }));
      expect(rounds.flatMap((round) => round.windows)).toEqual(windows);
      expect(rounds.every((round) => round.windows.length <= room)).toBe(true);
      expect(rounds.at(-1)!.cursor).toBe(ends.at(-1) ?? start);
    });
    fc.assert(tiles, SEEDED);
  });

  it("runs the last window to the end when the timetable has run out, and cuts none without an end", () => {
    const request = { timetable: { next: () => null }, cursor: 10, now: 100, room: 5 };
    expect(cutWindows({ ...request, endsAt: 50 }).windows).toEqual([{ start: 10, end: 50 }]);
    expect(cutWindows({ ...request, endsAt: null })).toEqual({ windows: [], cursor: 10 });
  });
});
