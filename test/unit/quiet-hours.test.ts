import fc from "fast-check";
import { DateTime } from "luxon";
import { HOUR, MINUTE } from "../../src/rules/time/durations";
import { checkQuietHours, quietUntil } from "../../src/rules/time/quiet-hours";

const at = Date.parse;

describe("checkQuietHours", () => {
  it.each([
    ["8:00-9:00", "08:00-09:00"],
    [" 22:00 - 6:30 ", "22:00-06:30"],
    ["01:00:00-02:00:30", "01:00-02:00:30"],
    ["0:00-24:00", "00:00-24:00"],
    ["24:00-03:00", "00:00-03:00"],
  ])("stores %j as %s", (typed, stored) => {
    expect(checkQuietHours("quietHours", [typed])).toEqual([stored]);
  });

  it.each(["", "night", "22:00", "8-9", "08:60-09:00", "23:00-24:01", "1:00-2:00-3:00", "1:00-2:00-"])(
    "refuses %j as no range",
    (range) => expect(() => checkQuietHours("quietHours", [range])).toThrow(/^quietHours: .* is not a range of times/),
  );

  it.each(["09:00-9:00", "24:00-00:00", "24:00-24:00"])("refuses %s, which is empty", (range) => {
    expect(() => checkQuietHours("quietHours", [range])).toThrow("ends as it starts");
  });

  it("refuses more than 1,000 ranges", () => {
    expect(() => checkQuietHours("quietHours", Array(1001).fill("1:00-2:00"))).toThrow("over the limit");
  });
});

describe("quietUntil", () => {
  it("is quiet from a range's start until just before its end", () => {
    const until = (time: string) => quietUntil(["12:00-13:00"], "Asia/Tokyo", at(`2027-05-05T${time}+09:00`));
    const end = at("2027-05-05T13:00+09:00");
    expect(["11:59:59.999", "12:00", "12:59:59.999", "13:00"].map(until)).toEqual([null, end, end, null]);
  });

  it("is never quiet without ranges", () => {
    expect(quietUntil([], "UTC", 0)).toBeNull();
  });

  it.each([
    ["crosses midnight", ["22:00-06:00"], "2027-05-05T23:00+02:00", "2027-05-06T06:00+02:00"],
    ["joins ranges that touch", ["00:00-01:00", "22:00-24:00"], "2027-05-05T23:00+02:00", "2027-05-06T01:00+02:00"],
    ["ends on the clock after a short night", ["22:00-06:00"], "2027-03-27T23:00+01:00", "2027-03-28T06:00+02:00"],
    ["ends with the gap that holds its end", ["01:00-02:30"], "2027-03-28T01:10+01:00", "2027-03-28T03:00+02:00"],
    ["ends when the clocks go back out of it", ["02:30-04:00"], "2027-10-31T02:40+02:00", "2027-10-31T02:00+01:00"],
  ])("%s", (_, ranges, now, end) => {
    expect(quietUntil(ranges, "Europe/Paris", at(now))).toBe(at(end));
  });

  it("gives a time to look again when the whole day is quiet", () => {
    const now = at("2027-03-27T12:00Z");
    expect(quietUntil(["00:00-24:00"], "Europe/Paris", now)).toBeGreaterThan(now);
    expect(quietUntil(["06:00-18:00", "18:00-06:00"], "UTC", now)).toBeGreaterThan(now);
  });

  it("agrees with watching the clock through a clock change", () => {
    const step = 30 * MINUTE;
    const halfHour = fc.integer({ min: 0, max: 47 });
    const ranges = fc.array(fc.tuple(halfHour, fc.integer({ min: 1, max: 14 })), { minLength: 1, maxLength: 3 });
    const changes = fc.constantFrom(at("2027-03-28T01:00Z"), at("2027-10-31T01:00Z"));
    const clock = (index: number) => `${Math.floor((index % 48) / 2)}:${index % 2 ? "30" : "00"}`;

    const agrees = fc.property(ranges, changes, halfHour, (spans, change, index) => {
      const isQuiet = (time: number) => {
        const { hour, minute } = DateTime.fromMillis(time, { zone: "Europe/Paris" });
        return spans.some(([start, length]) => (hour * 2 + minute / 30 - start + 48) % 48 < length);
      };
      const now = change - 12 * HOUR + index * step;
      let end = now;
      while (isQuiet(end)) end += step;
      const typed = spans.map(([start, length]) => `${clock(start)}-${clock(start + length)}`);
      expect(quietUntil(checkQuietHours("quietHours", typed), "Europe/Paris", now)).toBe(end === now ? null : end);
    });
    fc.assert(agrees, { seed: 3, numRuns: 400 });
  });
});
