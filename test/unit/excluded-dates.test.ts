import fc from "fast-check";
import { DateTime } from "luxon";
import { checkExcludedDates, exclusionAt } from "../../src/rules/time/excluded-dates";

const at = Date.parse;
const check = (...dates: string[]) => checkExcludedDates("excludedDates", dates);

describe("checkExcludedDates", () => {
  it("takes dates and ranges, and drops their spaces", () => {
    expect(check(" 2028-02-29", "2027-02-06 .. 2027-02-12")).toEqual(["2028-02-29", "2027-02-06..2027-02-12"]);
  });

  it.each(["", "2027-02-29", "2027-13-01", "2027-1-1", "01/02/2027", "2027-01-01..", "2027-01-01T00:00Z"])(
    "refuses %j",
    (date) => expect(() => check(date)).toThrow(/^excludedDates: .* is not a real date/),
  );

  it("refuses a range that runs backwards", () => {
    expect(() => check("2027-02-12..2027-02-06")).toThrow("Put the earlier date first");
  });

  it("refuses more than 1,000 entries", () => {
    expect(() => check(...Array(1001).fill("2027-01-01"))).toThrow("over the limit");
  });
});

describe("exclusionAt", () => {
  it("excludes both ends of a range, by the zone's calendar", () => {
    const dateAt = (time: string) =>
      exclusionAt(["2027-02-06..2027-02-12"], "Asia/Shanghai", at(`${time}+08:00`))?.date;
    expect(dateAt("2027-02-05T23:59:59.999")).toBeUndefined();
    expect(dateAt("2027-02-06T00:00")).toBe("2027-02-06");
    expect(dateAt("2027-02-12T23:59:59.999")).toBe("2027-02-12");
    expect(dateAt("2027-02-13T00:00")).toBeUndefined();
  });

  it.each([
    ["a day of 25 hours", "Europe/Paris", "2027-10-31T00:00+02:00", "2027-11-01T00:00+01:00"],
    ["a day whose next has no midnight", "America/Havana", "2024-03-09T12:00-05:00", "2024-03-10T01:00-04:00"],
    ["a day that the clocks go back into", "America/St_Johns", "2006-10-28T23:30-03:30", "2006-10-29T00:00-03:30"],
  ])("lasts to the end of %s", (_, zone, time, until) => {
    const date = time.slice(0, 10);
    expect(exclusionAt([date], zone, at(time))).toEqual({ date, until: at(until) });
  });

  it("names the local date and the start of the next, at any time", () => {
    const zones = fc.constantFrom("UTC", "America/Chicago", "Australia/Lord_Howe", "Pacific/Kiritimati");
    const instants = fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2040, 0) });
    const agrees = fc.property(zones, instants, (zone, time) => {
      const local = DateTime.fromMillis(time, { zone });
      expect(exclusionAt(["2019-01-01..2041-01-01"], zone, time)).toEqual({
        date: local.toISODate(),
        until: local.endOf("day").toMillis() + 1,
      });
    });
    fc.assert(agrees, { seed: 4, numRuns: 300 });
  });
});
