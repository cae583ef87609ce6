import fc from "fast-check";
import { LosslessNumber, parse, stringify } from "lossless-json";
import {
  checkJson,
  ExactNumber,
  jsonBytes,
  jsonText,
  numberOf,
  overlay,
  parseJson,
  type Json,
} from "../../src/rules/values/json";

const SEEDED = { seed: 7, numRuns: 1000 };
const BIG = "1234567890123456789";

test.each([
  BIG,
  `-${BIG}`,
  "9007199254740993",
  "1000000000000000000000",
  "1e400",
  "-1E+400",
  "1e-400",
  "1.2345e-322",
  "0.10000000000000001",
  "12345678.123456789012",
  "3.141592653589793238462643383279",
])("%s is kept as written, wherever it stands", (number) => {
  expect(parseJson(` ${number}\n`)).toStrictEqual(new ExactNumber(number));
  for (const json of [number, `[${number}]`, `{"a":${number},"b":["\\\\",${number},"\\"",1.5]}`]) {
    expect(jsonText(parseJson(json))).toBe(json);
    expect(jsonBytes(parseJson(json) as Json)).toBe(json.length);
  }
});

test.each(["0", "-0", "1.50", "1e3", "9007199254740992", "0.30000000000000004", "6.02e23", "1e308", "5e-324", "0e999"])(
  "%s is an ordinary number",
  (number) => expect(parseJson(`[${number},${BIG}]`)).toStrictEqual([Number(number), new ExactNumber(BIG)]),
);

test("whatever JSON.stringify writes reads as with JSON.parse, even beside an exact number", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const json = JSON.stringify(value);
      expect(parseJson(json)).toStrictEqual(JSON.parse(json));
      expect(parseJson(`[${json},${BIG}]`)).toStrictEqual([JSON.parse(json), new ExactNumber(BIG)]);
      expect(jsonText([value, new ExactNumber(BIG)])).toBe(`[${json},${BIG}]`);
    }),
    SEEDED,
  );
});

test("the quick look at a text misses no number that lossless-json's parser finds", () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,12}\d{0,12})(\.\d{1,12}\d{0,12})?([eE][+-]?\d{1,3})?$/);
  const tricky = fc.constantFrom('"', "\\", BIG, `:${BIG},`, "1e400]", "é");
  const text = fc.array(tricky, { maxLength: 4 }).map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      number.map((digits) => new LosslessNumber(digits)),
      text,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (given, indent) => {
      const json = stringify(given, undefined, indent)!;
      expect(parseJson(json)).toStrictEqual(parse(json, null, numberOf));
    }),
    SEEDED,
  );
});

test("__proto__ is data, and the last of two equal keys wins", () => {
  const json = `{"__proto__":${BIG},"a":{"__proto__":{"b":1e400}},"c":${BIG},"c":"x","d":"x","d":${BIG},"e":[],"e":{}}`;
  expect(jsonText(parseJson(json))).toBe(
    `{"__proto__":${BIG},"a":{"__proto__":{"b":1e400}},"c":"x","d":${BIG},"e":{}}`,
  );
});

test("a user's string or object is never taken for an exact number", () => {
  const json = `["${BIG}",{"text":"${BIG}"},{"isLosslessNumber":true,"value":"1"},{"rawJSON":"1"},{"toJSON":1},${BIG}]`;
  expect(jsonText(parseJson(json))).toBe(json);
  expect(JSON.stringify(new ExactNumber(BIG))).toBe(`"${BIG}"`);
  expect(() => new ExactNumber('1,"admin":true')).toThrow("is not a JSON number");
});

test("an exact number is one value: it is replaced whole, and adds no depth", () => {
  const number = new ExactNumber(BIG);
  expect([overlay({ a: 1 }, number), overlay(number, { a: 1 })]).toStrictEqual([number, { a: 1 }]);
  const nested = (levels: number) => parseJson(`${"[".repeat(levels)}${BIG}${"]".repeat(levels)}`) as Json;
  expect(checkJson("payload", nested(64))).toBe(128 + BIG.length);
  expect(() => checkJson("payload", nested(100_000))).toThrow("nested more than 64");
});

test("a text that is not JSON is refused", () => {
  for (const json of [`{${BIG}:1}`, `[0${BIG}]`, `[${BIG}`]) expect(() => parseJson(json)).toThrow(/JSON/);
});
