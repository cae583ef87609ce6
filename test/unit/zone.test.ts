import fc from "fast-check";
import { IANAZone } from "luxon";
import { DAY, HOUR, MINUTE } from "../../src/rules/time/durations";
import { alignDown, checkTimezone, fromWall, nextClockChange, offsetAt, toWall } from "../../src/rules/time/zone";

const at = Date.parse;
const zones = fc.constantFrom("UTC", "America/Chicago", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu");
const instants = fc.integer({ min: Date.UTC(1990, 0), max: Date.UTC(2060, 0) });

describe("checkTimezone", () => {
  it.each([
    ["utc", "UTC"],
    [" europe/PARIS ", "Europe/Paris"],
    ["america/port-au-prince", "America/Port-au-Prince"],
    ["Asia/Kolkata", "Asia/Kolkata"],
    ["europe/kyiv", "Europe/Kyiv"],
    ["ASIA/HO_CHI_MINH", "Asia/Ho_Chi_Minh"],
    ["us/eastern", "US/Eastern"],
    ["etc/gmt-8", "Etc/GMT-8"],
    ["est5edt", "EST5EDT"],
  ])("stores %j as %s", (typed, stored) => {
    expect(checkTimezone("timezone", typed)).toBe(stored);
  });

  it.each(["", "Mars/Olympus", "local", "system", "+08:00", "UTC+8", "CST", "ist", "BST", "EST"])(
    "refuses %j and says what to write",
    (zone) => expect(() => checkTimezone("input.timezone", zone)).toThrow(/^input\.timezone: .*Use an IANA name/),
  );
});

describe("offsets", () => {
  it("agrees with an uncached lookup", () => {
    const agrees = fc.property(zones, instants, (zone, time) => {
      expect(offsetAt(time, zone)).toBeCloseTo(IANAZone.create(zone).offset(time) * MINUTE);
    });
    fc.assert(agrees, { seed: 1, numRuns: 300 });
  });

  it("finds a clock change to the millisecond", () => {
    const change = at("2027-03-28T01:00Z");
    expect(nextClockChange(change - 9 * DAY, change, "Europe/Paris")).toBe(change);
    expect(nextClockChange(change, change + 9 * DAY, "Europe/Paris")).toBeNull();
    expect([offsetAt(change - 1, "Europe/Paris"), offsetAt(change, "Europe/Paris")]).toEqual([HOUR, 2 * HOUR]);
  });

  it("reads a skipped time as the gap's end and a repeated one as its first pass", () => {
    expect(fromWall(at("2027-03-28T02:20Z"), "Europe/Paris")).toBe(at("2027-03-28T03:00+02:00"));
    expect(fromWall(at("2027-10-31T02:20Z"), "Europe/Paris")).toBe(at("2027-10-31T02:20+02:00"));
    expect(fromWall(at("2011-12-30T12:00Z"), "Pacific/Apia")).toBe(at("2011-12-31T00:00+14:00"));
  });
});

describe("alignDown", () => {
  it.each([
    ["a day to local midnight", 86_400, "Asia/Shanghai", "2027-05-05T07:59+08:00", "2027-05-05T00:00+08:00"],
    ["an hour to the local hour", 3600, "Asia/Kathmandu", "2027-05-05T07:10+05:45", "2027-05-05T07:00+05:45"],
    ["a short day to its midnight", 86_400, "Europe/Paris", "2027-03-28T12:00+02:00", "2027-03-28T00:00+01:00"],
    ["a skipped midnight to 01:00", 86_400, "America/Havana", "2024-03-10T12:00-04:00", "2024-03-10T01:00-04:00"],
    ["two midnights to the first", 86_400, "America/Havana", "2024-11-03T12:00-05:00", "2024-11-03T00:00-04:00"],
    ["a repeated hour within its pass", 900, "Europe/Paris", "2027-10-31T02:20+01:00", "2027-10-31T02:15+01:00"],
  ])("aligns %s", (_, step, zone, time, aligned) => {
    expect(alignDown(at(time), step, zone)).toBe(at(aligned));
  });

  it("never moves forward, stays in the same step of the clock, and leaves an aligned time alone", () => {
    const steps = fc.constantFrom(1, 60, 420, 3600, 21_600, 86_400, 604_800);
    const holds = fc.property(zones, instants, steps, (zone, time, step) => {
      const aligned = alignDown(time, step, zone);
      const stepOf = (instant: number) => Math.floor(toWall(instant, zone) / step / 1000);
      expect(aligned).toBeLessThanOrEqual(time);
      expect(stepOf(aligned)).toBe(stepOf(time));
      expect(alignDown(aligned, step, zone)).toBe(aligned);
    });
    fc.assert(holds, { seed: 2, numRuns: 500 });
  });
});
