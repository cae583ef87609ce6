import { Settings } from "luxon";
import { readTime } from "../../src/cli/remote/times";
import { definitionsOf } from "../../src/cli/file/definitions";
import { parseDuration } from "../../src/cli/text/durations";
import { readFile } from "../../src/cli/file/format/read";
import { TaskFailure } from "../../src/worker";
import { retryAfterOf } from "../../src/worker/runtime/report";
import { writeFile } from "../support/tickgate-file";

function jobOf(lines: string): any {
  const text = `app: shop\nx-base: &base { a: 1 }\njobs:\n  a:\n${lines.replace(/^/gm, "    ")}\n`;
  return definitionsOf(readFile(writeFile(text), "apply", {}).contents).jobs[0]!.input;
}

describe("a time in a file or a flag", () => {
  const inFile = (time: string) => jobOf(`timezone: Europe/Paris\nendsAt: ${time}`).endsAt;
  const inFlag = (time: string) => readTime("--from", time, "Europe/Paris");
  const { now } = Settings;
  afterEach(() => void (Settings.now = now));

  it.each(["2027-01-15", "2027-07-15"])("is the same instant when it is read on %s", (today) => {
    Settings.now = () => Date.parse(today);
    Settings.resetCaches();
    for (const read of [inFile, inFlag]) {
      expect(["2027-10-31 02:30", "2027-10-31 02:30+01:00", "2027-03-28 02:30"].map(read)).toEqual([
        "2027-10-31T00:30:00.000Z",
        "2027-10-31T01:30:00.000Z",
        "2027-03-28T01:30:00.000Z",
      ]);
    }
  });

  it.each(["+25:00", "-01:75", "+8000", "+80"])("is refused with the offset %s", (offset) => {
    expect(() => inFile(`2027-01-31T08:00${offset}`)).toThrow("must be a time");
    expect(() => inFlag(`2027-01-31T08:00${offset}`)).toThrow("is not a time");
  });
});

test("M is minutes in a duration only where it cannot be months", () => {
  expect(["1H30M", "5M30S", "5MS", "30m1h"].map(parseDuration)).toEqual([5400, 330, 0.005, 5400]);
  expect(["1M", "1M15d", "2M 12H"].map(parseDuration)).toEqual([undefined, undefined, undefined]);
});

test("a handler's retryAfter may be a Retry-After header's text, in seconds or as a date", () => {
  const read = (header: any) => retryAfterOf(new TaskFailure("Busy", { retryAfter: header }));
  expect(["60", "120", "Mon, 01 Mar 2027 12:00:00 GMT"].map(read)).toEqual([60, 120, new Date("2027-03-01T12:00Z")]);
});

describe("a payload in YAML", () => {
  const payloadOf = (lines: string) => jobOf(`payload:\n${lines.replace(/^/gm, "  ")}`).payload;

  it.each([
    ["key: !!binary aGk=", "has the tag !!binary"],
    ["order: !!omap [a: 1]", "has the tag !!omap"],
    ['1: one\n"1": two', "repeats a key"],
    ["{dt}: 1", "has a key that is not text"],
    ["<<: text", "merges what is not a mapping"],
    ["<<: [*base, 1]", "merges what is not a mapping"],
  ])("is refused with its line for %j", (lines, cause) => {
    expect(() => payloadOf(lines)).toThrow(new RegExp(`tickgate.yaml:[67]: .*${cause}`));
  });

  it.each([
    ["token: &x7Yz", null, "reads it as an anchor"],
    ["token: #ff8800", null, "reads it as a comment"],
    ["token: +4915112345678", 4915112345678, "loses its \\+"],
    ["token: 01.10", 1.1, "the number 1.1. "],
    ["token: 00.5", 0.5, "the number 0.5. "],
    ["token: -007", -7, "the number -7. "],
    ["token: 0x1F", 31, "the number 31. "],
    ["token: 12345e7", 123450000000, 'in quotes: "12345e7"'],
  ])("is used with a warning for %j", (line, token, cause) => {
    expect(payloadOf(line)).toEqual({ token });
    const { warnings } = readFile(
      writeFile(`app: shop\njobs:\n  a:\n    payload:\n      ${line}\n`),
      "apply",
      {},
    ).source;
    expect(warnings).toEqual([expect.stringMatching(`tickgate.yaml:5: jobs.a.payload.token: .*${cause}`)]);
  });

  it("gives no warning for a plain number, or for digits that stay text", () => {
    const file = writeFile("app: shop\njobs:\n  a:\n    payload: [0, -0.5, 19.90, 1e6, 1.5e10, 007, '01.10']\n");
    expect(readFile(file, "apply", {}).source.warnings).toEqual([]);
  });

  it.each([
    ["1.1: old\n1.10: new", { "1.1": "old", "1.10": "new" }],
    ['"<<": text', { "<<": "text" }],
    ["<<: [*base, { b: 2 }]", { a: 1, b: 2 }],
    ['none: &none null\nempty: &empty ""\nsame: *none', { none: null, empty: "", same: null }],
    ["none: # to come\nshift: +5\nsome: #a remark\n  b: 1", { none: null, shift: 5, some: { b: 1 } }],
  ])("reads %j as its writer meant it", (lines, payload) => {
    expect(payloadOf(lines)).toEqual(payload);
  });
});
