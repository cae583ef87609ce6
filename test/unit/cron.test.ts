import cronstrue from "cronstrue/i18n";
import fc from "fast-check";
import { DateTime } from "luxon";
import { checkCron, describeCron, parseCron, type CronSpec } from "../../src/rules/cron";
import { DAY, HOUR, MINUTE } from "../../src/rules/time/durations";

const at = Date.parse;
const spec = (cron: string, rest?: Partial<CronSpec>): CronSpec => ({ cron, timezone: "UTC", ...rest });

function expectTimes(cronSpec: CronSpec, from: string, expected: (string | null)[]): void {
  const iso = (time: number | null) => (time === null ? null : new Date(time).toISOString());
  let time: number | null = at(from);
  const times = expected.map(() => iso((time = parseCron(cronSpec).next(time!))));
  expect(times).toEqual(expected.map((text) => (text === null ? null : iso(at(text)))));
}

describe("next", () => {
  it.each([
    ["restarts a step each month", "0 0 */20 * *", ["2027-01-21", "2027-02-01", "2027-02-21"]],
    ["steps through a range that wraps", "0 0 1 NOV-MAR/2 *", ["2027-03-01", "2027-11-01", "2028-01-01"]],
    ["wraps weekdays", "0 0 * * saturday-Mon", ["2027-01-02", "2027-01-03", "2027-01-04", "2027-01-09"]],
    ["reads 7 as Sunday", "0 0 * * 7-1", ["2027-01-03", "2027-01-04", "2027-01-10"]],
    ["ends an open weekday step on Saturday", "0 0 * * 3/2", ["2027-01-06", "2027-01-08", "2027-01-13"]],
    ["skips a month too short for L-n", "0 0 L-29 * *", ["2027-01-02", "2027-03-02", "2027-04-01"]],
    ["keeps W in the month at its start", "0 0 1W 5 *", ["2027-05-03", "2028-05-01"]],
    ["keeps W in the month at its end", "0 0 31W * *", ["2027-01-29", "2027-03-31"]],
    ["combines L-n with W", "0 0 L-1W * *", ["2027-01-29", "2027-02-26", "2027-03-30"]],
    ["lists special days with plain ones", "0 0 15,L * *", ["2027-01-15", "2027-01-31", "2027-02-15"]],
    ["skips months with no fifth Monday", "0 0 * * 1#5", ["2027-03-29", "2027-05-31"]],
    ["takes either day field", "0 0 */15 * WEDL", ["2027-01-16", "2027-01-27", "2027-01-31"]],
    ["leaves a day field of */1 unset", "0 0 */1 * TUE", ["2027-01-05", "2027-01-12"]],
    ["knows that 2100 is no leap year", "0 0 0 29 2 * 2096-2104", ["2096-02-29", "2104-02-29", null]],
    ["steps through years", "0 0 0 1 1 * 2030-2040/10", ["2030-01-01", "2040-01-01", null]],
    ["fires a shared time once", "@Monthly;\t0 0  1,2 * * ;", ["2027-01-02", "2027-02-01", "2027-02-02"]],
    ["outlives a joined expression", "0 0 0 5 1 * 2027; @yearly", ["2027-01-05", "2028-01-01"]],
    ["has no time for a day that never comes", "0 0 31 6,9 *", [null]],
  ])("%s", (_, cron, dates) => {
    expectTimes(spec(cron), "2027-01-01", dates);
  });

  it("is strictly after, to the millisecond, in whatever order it is asked", () => {
    const cron = parseCron(spec("*/10 * * * * *"));
    expect([9999, 10_000, 10_001, 0, -1].map(cron.next)).toEqual([10_000, 20_000, 20_000, 10_000, 0]);
  });

  it("ends with the year 9999", () => {
    expectTimes(spec("@daily"), "9999-12-30", ["9999-12-31", null]);
    expect([Infinity, NaN].map(parseCron(spec("@hourly", { timezone: "Asia/Tokyo" })).next)).toEqual([null, null]);
  });

  it("shares one parsed expression among equal specs only", () => {
    expect(parseCron(spec("1 2 * * 3"))).toBe(parseCron(spec("1 2 * * 3", { cronDialect: null })));
    expectTimes(spec("1 2 * * 3"), "2027-01-01", ["2027-01-06T02:01Z"]);
    expectTimes(spec("1 2 * * 3", { cronDialect: "QUARTZ" }), "2027-01-01", ["2027-01-05T02:01Z"]);
    expectTimes(spec("1 2 * * 3", { timezone: "Asia/Tokyo" }), "2027-01-01", ["2027-01-06T02:01+09:00"]);
  });
});

describe("daylight saving", () => {
  const paris = (cron: string) => spec(cron, { timezone: "Europe/Paris" });

  it("fires all of a gap's fixed times as one", () => {
    expectTimes(paris("10,40 2 * * *"), "2027-03-28", ["2027-03-28T03:00+02:00", "2027-03-29T02:10+02:00"]);
  });

  it("does not fire a fixed time in the second pass, even when asked from inside it", () => {
    expectTimes(paris("40 2 * * *"), "2027-10-31T02:10+01:00", ["2027-11-01T02:40+01:00"]);
  });

  it("finds both passes of a repeated hour from months before, on an expression's last day", () => {
    const passes = ["2027-10-31T02:00+02:00", "2027-10-31T02:00+01:00", null];
    expectTimes(paris("0 */60 2 31 10 * 2027"), "2027-01-01", passes);
  });

  it("gives up on elapsed times that always fall in a gap", () => {
    expectTimes(paris("*/20 2 * 3 SUNL"), "2027-01-01", [null]);
    expect(() => checkCron(paris("*/20 2 * 3 SUNL"))).toThrow("the clocks in Europe/Paris skip all of its times");
  });

  it.each([
    ["America/Chicago", "2027-03-14T08:00Z"],
    ["America/Chicago", "2027-11-07T07:00Z"],
    ["America/Havana", "2024-03-10T05:00Z"],
    ["America/Santiago", "2024-04-07T03:00Z"],
    ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
    ["Australia/Lord_Howe", "2027-10-02T15:30Z"],
    ["Antarctica/Troll", "2027-10-31T01:00Z"],
    ["Pacific/Apia", "2011-12-30T10:00Z"],
  ])("agrees with watching the clock in %s around %s", (timezone, change) => {
    const tick = 15 * MINUTE;
    const start = at(change) - 3 * DAY;
    const readings = Array.from({ length: (7 * DAY) / tick }, (_, index) => {
      const time = start + index * tick;
      return { time, wall: time + DateTime.fromMillis(time, { zone: timezone }).offset * MINUTE };
    });
    expect(readings.at(-1)!.wall - readings[0].wall).not.toBe(7 * DAY - tick);

    const minutes = fc.subarray([0, 15, 30, 45], { minLength: 1 });
    const hours = fc.subarray([0, 1, 2, 3, 12, 23], { minLength: 1 });
    const weekdays = fc.subarray([0, 1, 2, 3, 4, 5, 6], { minLength: 1 });
    const moments = fc.integer({ min: start, max: at(change) + 3 * HOUR });
    const nearby = fc.integer({ min: at(change) - 3 * HOUR, max: at(change) + 3 * HOUR });

    const agrees = fc.property(
      minutes,
      hours,
      weekdays,
      fc.boolean(),
      fc.oneof(moments, nearby),
      (m, h, w, fixed, after) => {
        const matches = (wall: number) => {
          const date = new Date(wall);
          return m.includes(date.getUTCMinutes()) && h.includes(date.getUTCHours()) && w.includes(date.getUTCDay());
        };
        let reached = readings[0].wall - tick;
        const fired = readings.filter(({ wall }) => {
          if (!fixed) return matches(wall);
          const fresh = [];
          while (reached < wall) fresh.push((reached += tick));
          return fresh.some(matches);
        });
        const expected = fired.find(({ time }) => time > after)?.time;
        const next = parseCron({ cron: `${fixed ? "0" : "0-0"} ${m} ${h} * * ${w}`, timezone }).next(after);
        if (expected === undefined) expect(next).toBeGreaterThan(readings.at(-1)!.time);
        else expect(next).toBe(expected);
      },
    );
    fc.assert(agrees, { seed: 7, numRuns: 200 });
  });
});

describe("checkCron", () => {
  it.each([
    [" ; ", "is empty"],
    ["0 9 * *", "has 4 fields"],
    ["0 0 9 * * * * *", "has 8 fields"],
    ["0 9 * * ? 2030", "6 fields begin with seconds"],
    ["@reboot", "is not a known macro"],
    ["60 * * * *", "is not a valid minute. Use 0 to 59"],
    ["0 0 0 * *", "is not a valid day of the month"],
    ["0 0 * MON *", "is not a valid month"],
    ["1,,2 * * * *", "an empty item"],
    ["1-2-3 * * * *", "cannot be read"],
    ["*/0 * * * *", "is not a valid step"],
    ["*/90 * * * *", "is not a valid step"],
    ["0 0 L-31 * *", "L-30 at most"],
    ["0 0 W * *", "follows no single day"],
    ["0 0 * * 1#6", "1 to 5"],
    ["0 0 * * L", "names no day"],
    ["0 0 0 * * * 2031-2030", "run backwards"],
    ["0 0 31 6 *", "can never fire"],
    ["0 0 0 29 2 * 2029-2031", "can never fire"],
    ["@daily; 0 0 L-29 2 *", '"0 0 L-29 2 *" can never fire'],
    ["0 0 7 ? * 1-5", "Monday-Friday in UNIX cron and Sunday-Thursday in QUARTZ"],
  ])("refuses %j", (cron, cause) => {
    const refusal = { code: "BAD_USER_INPUT", field: "cron", message: expect.stringContaining(cause) };
    expect(() => checkCron(spec(cron))).toThrow(expect.objectContaining(refusal));
  });

  it("refuses more than 1,000 characters", () => {
    expect(() => checkCron(spec("@daily;".repeat(143)))).toThrow("over the limit of 1,000");
  });

  it("refuses weekday 0 in the QUARTZ dialect", () => {
    expect(() => checkCron(spec("0 0 7 ? * 0", { cronDialect: "QUARTZ" }))).toThrow("Use 1 to 7");
  });

  it("refuses an unknown zone", () => {
    expect(() => checkCron(spec("@daily", { timezone: "Nowhere" }))).toThrow(/^timezone: /);
  });

  it.each(["0 0 0 1 1 * 1999", "0 0 7 ? * FRI#3", "0 0 7 ? * */2", "0 0 7 1 * ?", "0 0 * 2 MON#5"])(
    "accepts %s",
    (cron) => expect(() => checkCron(spec(cron))).not.toThrow(),
  );
});

describe("describeCron", () => {
  it.each([
    ["0 0 15 ? * 6#1", "QUARTZ", "At 15:00, on the first Friday of the month"],
    ["0 0 15 ? * 6#1", "UNIX", "At 15:00, on the first Saturday of the month"],
    ["0 15 * * 0-7", null, "At 15:00"],
    ["@weekly", "QUARTZ", "At 00:00, only on Sunday"],
    ["0 8 2,L * *", null, "At 08:00, on day 2 of the month; At 08:00, on the last day of the month"],
    ["0 8 L-2W * *", null, "At 08:00, 2 days before the last day of the month (weekday nearest day L-2)"],
  ] as const)("words %s in dialect %s", (cron, cronDialect, words) => {
    expect(describeCron(spec(cron, { cronDialect }))).toBe(words);
  });

  it.each([
    ["en-US", "en"],
    ["DE_de.UTF-8", "de"],
    ["zh", "zh_CN"],
    ["zh-Hans-HK", "zh_CN"],
    ["zh-TW", "zh_TW"],
    ["zh-Hant", "zh_TW"],
    ["pt-PT", "pt_PT"],
  ])("reads the locale %s as %s", (typed, locale) => {
    const words = cronstrue.toString("*/5 * * * 1", { locale, use24HourTimeFormat: true });
    expect(describeCron(spec("*/5 * * * 1"), typed)).toBe(words);
  });

  it.each(["xx", "constructor"])("refuses the locale %s", (locale) => {
    expect(() => describeCron(spec("@daily"), locale)).toThrow(/^locale: .* Use one of /);
  });

  it("has words for every valid expression in every locale", () => {
    function field(min: number, max: number, ...specials: string[]) {
      const value = fc.integer({ min, max });
      const item = fc
        .tuple(value, value, fc.integer({ min: 1, max: 7 }))
        .chain(([a, b, n]) =>
          fc.constantFrom("*", `${a}`, `${a}-${b}`, `*/${n}`, `${a}/${n}`, `${a}-${b}/${n}`, ...specials),
        );
      return fc.array(item, { minLength: 1, maxLength: 3 }).map(String);
    }
    const fields = fc.tuple(
      field(0, 59),
      field(0, 59),
      field(0, 23),
      field(1, 31, "L", "LW", "L-4", "L-30W", "9W"),
      field(1, 12, "dec-feb"),
      field(1, 7, "7L", "sun#5"),
      fc.constantFrom("", "*", "2030", "*/4", "2030-2035,9999", "*,2030"),
    );
    const dialects = fc.constantFrom("UNIX", "QUARTZ");
    const locales = fc.constantFrom(...Object.keys(cronstrue.locales));
    const described = fc.property(fields, dialects, locales, (parts, cronDialect, locale) => {
      expect(describeCron(spec(parts.join(" "), { cronDialect }), locale)).not.toMatch(/^$|undefined|null|NaN|%s/);
    });
    fc.assert(described, { seed: 8, numRuns: 1000 });
  });
});
