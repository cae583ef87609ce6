import fc from "fast-check";
import { readRetryAfter } from "../../src/worker/handlers/retry-after";
import { jsonText, parseExact, parseJson } from "../../src/worker/client/json";
import { shorten } from "../../src/worker/runtime/shorten";

test("what JavaScript writes reads back as JSON.parse reads it, but for whole numbers past 2^53", () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const json = JSON.stringify(value);
    const unsafe = (one: unknown) =>
      typeof one === "number" && /^-?\d+$/.test(String(one)) && !Number.isSafeInteger(one);
    expect(parseJson(json)).toEqual(JSON.parse(json, (_, one) => (unsafe(one) ? String(one) : one)));
    expect(jsonText(parseExact(json))).toBe(json);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a number of any length keeps its digits, and the same digits in a string or a key stay what they are", () => {
  const long = fc.stringMatching(/^-?[1-9]\d{18,30}(\.\d{1,9})?[1-9]$|^[1-9]\.[1-9][eE][+-]?[4-9]\d\d$/);
  const property = fc.property(long, fc.string(), (digits, text) => {
    const json = `{"__proto__":[${digits}],"a${digits}":${JSON.stringify(`${text}" ${digits} \\`)}}`;
    expect(jsonText(parseExact(json))).toBe(json);
    expect(JSON.stringify(parseJson(json))).toBe(json.replace(`[${digits}]`, `["${digits}"]`));
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("a shortened text fits, and its two ends and the count between them add up to the whole", () => {
  const property = fc.property(fc.string({ unit: "binary", minLength: 201, maxLength: 400 }), (text) => {
    const short = shorten(text, 200);
    const [, start, gone, end] = /^([^]*) \[(\d+) bytes left out\] ([^]*)$/.exec(short)!;
    expect([text.startsWith(start), text.endsWith(end), Buffer.byteLength(short) <= 200]).toEqual([true, true, true]);
    expect(Buffer.byteLength(start + end) + Number(gone)).toBe(Buffer.byteLength(text));
  });
  fc.assert(property, { seed: 3 });
});

const NOON = new Date("2027-03-01T12:00:00Z");

test.each([
  ["120", 120],
  ["0", null],
  ["0.001", null],
  ["86401", 86_400],
  ["1803902400", NOON],
  ["1803902400000", NOON],
  ["1500000000", null],
  ["Mon, 01 Mar 2027 12:00:00 GMT", NOON],
  ["Monday, 01-Mar-27 12:00:00 GMT", NOON],
  ["Mon Mar  1 12:00:00 2027", NOON],
  ["Mon, 1 Mar 2027 13:00:00 +0100", NOON],
  ["2027-03-01T12:00:00Z", NOON],
  ["Fri, 31 Dec 9999 23:59:59 GMT", 86_400],
  ["later 5", undefined],
  ["-1", undefined],
  [undefined, undefined],
])("an hour before noon, Retry-After: %s asks for %p", (header, wanted) => {
  expect(readRetryAfter(header, +NOON - 3_600_000)).toEqual(wanted);
});
