import { writeFileSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { readDuration, showDuration } from "../../src/cli/remote/duration";
import { itemsOf } from "../../src/cli/remote/payloads";
import { readPastTime, readTime, showTime } from "../../src/cli/remote/times";
import { plainLine, plainText } from "../../src/cli/text/terminal";
import { temporaryFolder } from "../support/folder";

function payloadsIn(content: string | Buffer, name = "in.json", flags = {}) {
  const file = path.join(temporaryFolder(), name);
  writeFileSync(file, content);
  return itemsOf(undefined, { file, ...flags }, false).map((item) => item.payload);
}

describe("a file of payloads", () => {
  it.each([
    ["lines", '{"a":1}\n{"a":"é"}\n'],
    ["lines with a BOM, CRLF, blank lines and no last line break", '\ufeff\r\n{"a":1}\r\n \r\n{"a":"é"}'],
    ["an array on one line", '[{"a":1},{"a":"é"}]'],
    ["an indented array with a BOM", '\ufeff[\r\n  {"a":1},\r\n  {"a":"é"}\r\n]\r\n'],
  ])("reads as %s", (_, content) => {
    expect(payloadsIn(content)).toEqual([{ a: 1 }, { a: "é" }]);
  });

  it("is one payload if it is one object, and none if it is empty", () => {
    expect(payloadsIn('{\n"a": 1\n}')).toEqual([{ a: 1 }]);
    expect(payloadsIn("\n")).toEqual([]);
  });

  it("keeps an array whole when it is a line of a .jsonl file", () => {
    expect(payloadsIn("[1,2]\n", "in.JSONL")).toEqual([[1, 2]]);
    expect(payloadsIn("[\n1,\n2\n]\n", "in.jsonl")).toEqual([1, 2]);
    expect(() => payloadsIn("{\n{}\n", "in.jsonl")).toThrow("in.jsonl:1: is not JSON");
  });

  it("keeps long digits that are text", () => {
    expect(payloadsIn('["\\"12345678901234567890", 9007199254740991]')).toEqual([
      '"12345678901234567890',
      9007199254740991,
    ]);
  });

  it.each([
    ["{}\n\n{'a':1}\n", /in.json:3: is not JSON/],
    ["[1, null]", /in.json, item 2: is missing or null/],
    [`{}\n"${"x".repeat(300_000)}"`, /in.json:2: is 300002 bytes/],
    [Buffer.from("\ufeff{}", "utf16le"), /is not UTF-8 text/],
  ])("is refused at the place of its fault (%#)", (content, message) => {
    expect(() => payloadsIn(content)).toThrow(message);
  });

  it("is refused if a payload lacks the field of its key", () => {
    const reading = () => payloadsIn('{"id":1}\n{"ID":2}', "in.json", { idempotencyField: "id" });
    expect(reading).toThrow('in.json:2: has no text or number in the field "id"');
  });
});

test("a time is read in the zone unless it has an offset, and one that could be misread is refused", () => {
  const read = (text: string) => readTime("--from", text, "Asia/Tokyo");
  expect(["2027-03-01", "2027-03-01 09:00", "2027-03-01T09:00Z", "2027-03-01 09:00:00+01:00"].map(read)).toEqual([
    "2027-02-28T15:00:00.000Z",
    "2027-03-01T00:00:00.000Z",
    "2027-03-01T09:00:00.000Z",
    "2027-03-01T08:00:00.000Z",
  ]);
  for (const text of ["01/03/2027", "2027-02-30", "14:30", "2027", "2h", ""])
    expect(() => read(text)).toThrow("--from");
  expect(Math.round((Date.now() - Date.parse(readPastTime("--since", "2h"))) / 60_000)).toBe(120);
});

test("a time or a duration that is shown reads back as itself", () => {
  const zones = fc.constantFrom("UTC", "Asia/Kolkata", "America/St_Johns");
  fc.assert(
    fc.property(fc.nat(2 ** 31 - 1), zones, (seconds, zone) => {
      const time = new Date(seconds * 1000).toISOString();
      expect(readTime("--at", showTime(time, zone)!, "Europe/Paris")).toBe(time);
      expect(readDuration(showDuration(seconds * 1000))).toBe(seconds * 1000);
    }),
    { seed: 7 },
  );
  expect(["", "5", "m", "5m ago", "-5m"].map(readDuration)).toEqual([null, null, null, null, null]);
});

test("escaping leaves no control character, and keeps the meaning of JSON", () => {
  const units = fc
    .oneof(fc.nat(0xa0), fc.integer({ min: 0x2020, max: 0x2070 }))
    .map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit: units }), (text) => {
      expect(plainLine(text)).not.toMatch(/[\p{Cc}\u202a-\u202e]/u);
      expect(JSON.parse(plainText(JSON.stringify({ text }, null, 2)))).toEqual({ text });
    }),
    { seed: 7 },
  );
});
