import fc from "fast-check";
import { DateTime } from "luxon";
import { HOUR } from "../../src/rules/time/durations";
import type { Json } from "../../src/rules/values/json";
import { checkTemplates, fillTemplates } from "../../src/rules/time/templates";

function fill(value: Json, start = "2028-02-29T03:04:05.006Z", zone = "UTC"): Json {
  checkTemplates("payload", value);
  return fillTemplates(value, { start: Date.parse(start), end: Date.parse(start) + HOUR }, zone);
}

describe("fillTemplates", () => {
  it.each([
    ["{DT}|{datatime}|{END}", "2028-02-29 03:04:05|2028-02-29 03:04:05|2028-02-29 04:04:05"],
    ["{dt:yy M d H m s SSS}", "28 2 29 3 4 5 006"],
    ["{dt+1y:yyyy-MM-dd}", "2029-02-28"],
    ["{end - 2h + 10s:HH:mm:ss}", "02:04:15"],
    ["{dt:yyyy-MM-ddTHH:mm:ssZ}", "2028-02-29T03:04:05Z"],
    ["{dt:H'h'''}", "3h'"],
    ['{"day":"{dt:dd}"}', '{"day":"29"}'],
    ['{"a":{dt:dd}}', '{"a":29}'],
    ['{"a":{"b":{dt}}}', '{"a":{"b":2028-02-29 03:04:05}}'],
    ["{{dt:HH},{end:HH}}", "{03,04}"],
    ["{{if .day}}{dt:dd}{{end}}", "{{if .day}}29{{end}}"],
    ["sales${dt:yyyyMMdd}", "sales$20280229"],
    ["$${dt}$$", "$$2028-02-29 03:04:05$$"],
  ])("turns %s into %s", (template, filled) => {
    expect(fill(template)).toBe(filled);
  });

  it("prints the real offset for Z outside UTC", () => {
    expect(fill("{dt:HH:mmZ xx}", "2027-01-05T12:00Z", "America/St_Johns")).toBe("08:30-03:30 -0330");
  });

  it("keeps the time of day for a shift in days, and counts elapsed time for one in hours", () => {
    expect(fill("{dt-1d:HH} {dt-24H:HH}", "2027-03-28T12:00+02:00", "Europe/Paris")).toBe("12 11");
  });

  it("shifts by days, weeks, months and years as Luxon does", () => {
    const units = { d: "days", w: "weeks", M: "months", y: "years" };
    const times = fc.integer({ min: Date.UTC(1990, 0), max: Date.UTC(2060, 0) });
    const property = fc.property(
      times,
      fc.integer({ min: 1, max: 60 }),
      fc.constantFrom(1, -1),
      fc.constantFrom(...Object.entries(units)),
      (start, count, sign, [letter, unit]) => {
        const filled = fillTemplates(`{dt${sign < 0 ? "-" : "+"}${count}${letter}}`, { start, end: start }, "UTC");
        const expected = DateTime.fromMillis(start, { zone: "utc" }).plus({ [unit]: sign * count });
        expect(filled).toBe(expected.toFormat("yyyy-MM-dd HH:mm:ss"));
      },
    );
    fc.assert(property, { seed: 7, numRuns: 2000 });
  });

  it("moves a shift that lands in a gap to the gap's end", () => {
    expect(fill("{dt+1d:HH:mm}", "2027-03-27T02:30+01:00", "Europe/Paris")).toBe("03:00");
  });

  it.each(["{name}", "{dtype}", '{"a":1}', "{endpoint:80}", "{end-date}", "{end: 5}", "{dt", "{}", "$&"])(
    "leaves %s as typed",
    (text) => expect(fill(text)).toBe(text),
  );

  it.each([
    ["doubled braces", ["Hi {{end}}", "{{dt}}", "{{{End}}}", "{{end -}}", "{{dt:yyyy}}", "{{dt:YYYY}}{{end}}"]],
    ["the shell's variables", ["${END}", "echo ${dt}.csv", "${END:-5}", "${end:-now}", "${DT:?missing}"]],
    ["braces whose format would print no time", ["{end:5}", "{end:[1,2]}", "{dt:'text'}", "{end: 'dd'}"]],
  ])("leaves %s as typed", (_, texts) => expect(fill(texts)).toEqual(texts));

  it("fills strings at any depth, but no keys, and leaves its input alone", () => {
    const value = { "{dt}": [1, null, { day: "{dt:d}" }], on: true };
    expect(fill(value)).toEqual({ "{dt}": [1, null, { day: "29" }], on: true });
    expect(value["{dt}"][2]).toEqual({ day: "{dt:d}" });
  });

  it("keeps a __proto__ key as data", () => {
    expect(JSON.stringify(fill(JSON.parse('{"__proto__":{"day":"{dt:d}"}}')))).toBe('{"__proto__":{"day":"29"}}');
  });

  it("leaves a malformed template as typed rather than fail", () => {
    expect(fillTemplates("{dt-1x}", { start: 0, end: 1 }, "UTC")).toBe("{dt-1x}");
  });

  it("returns the very same value when it has no template", () => {
    const untouched = fc.property(fc.jsonValue(), (value) => Object.is(fill(value as Json), value));
    fc.assert(untouched, { seed: 5 });
  });

  it("prints an ISO time that reads back as the same instant", () => {
    const zones = fc.constantFrom("UTC", "America/St_Johns", "Asia/Kathmandu", "Europe/Paris");
    const instants = fc.integer({ min: Date.UTC(1990, 0), max: Date.UTC(2060, 0) });
    const roundTrips = fc.property(zones, instants, (zone, start) => {
      const text = fillTemplates("{dt:yyyy-MM-ddTHH:mm:ss.fffK}", { start, end: start }, zone) as string;
      expect(DateTime.fromISO(text).toMillis()).toBe(start);
    });
    fc.assert(roundTrips, { seed: 6, numRuns: 300 });
  });
});

describe("checkTemplates", () => {
  it.each([
    ["{dt-1x}", "is not a shift"],
    ["{dt+d}", "is not a shift"],
    ["{End-1.5d}", "is not a shift"],
    ["{dt-1day}", "is not a shift"],
    ["{dt+600y+600y}", "more than 1,000 years"],
    ["{dt:}", "format is empty"],
    ["{dt: YYYY}", "Use yyyy,"],
    ["{dt:hh}", "Use HH,"],
    ["{dt:MMM}", "is not a format token"],
    ["{dt:%d}", "strftime"],
    ["{dt:'at}", "never closed"],
  ])("refuses %s", (template, cause) => {
    const check = () => checkTemplates("params", { list: [`a ${template} b`] });
    expect(check).toThrow(`params: the template "${template}"`);
    expect(check).toThrow(cause);
  });
});
