import { randomUUID } from "node:crypto";
import { compareNumber, isInteger, isNumber } from "lossless-json";

/** Opens a number that `jsonText` has yet to unquote. It never leaves that function, so no user's text can hold it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
let writing: { marks: number } | null = null;

/** A JSON number that a double cannot hold, such as 1234567890123456789 or 1e400, as it was written. */
export class ExactNumber {
  constructor(readonly text: string) {
    if (!isNumber(text)) throw new TypeError(`${JSON.stringify(text)} is not a JSON number.`);
  }

  toString(): string {
    return this.text;
  }

  /** JSON.stringify alone cannot write it as a number. It writes a string, which keeps the digits. */
  toJSON(): string {
    if (!writing) return this.text;
    writing.marks++;
    return MARK + this.text;
  }
}

/** A longer number is kept as it is, without a look: comparing takes quadratic time. */
const LONGEST_COMPARED = 40;

/** Whether a double gives the same number back. A whole number must also stay whole: many languages read 1e+21 as a float. */
function fitsDouble(text: string, written = String(Number(text))): boolean {
  if (written === text) return true;
  if (text.length > LONGEST_COMPARED || !isNumber(written) || (isInteger(text) && written !== "0")) return false;
  return compareNumber(text, written) === 0;
}

export const numberOf = (text: string): number | ExactNumber =>
  fitsDouble(text) ? Number(text) : new ExactNumber(text);

/** JSON.stringify that writes an ExactNumber as a number. */
export function jsonText(value: unknown, replacer?: (key: string, value: unknown) => unknown, indent?: number): string {
  const outer = writing;
  const mine = (writing = { marks: 0 });
  try {
    const text = JSON.stringify(value, replacer, indent);
    return mine.marks === 0 ? text : text.replace(MARKED, "$1");
  } finally {
    writing = outer;
  }
}

// A double holds any number that has neither. Spelled out, the first runs ten times as fast as with {16}.
const MANY_DIGITS = new RegExp("[\\d.]".repeat(16));
const LONG_EXPONENT = /\d[eE][+-]?\d\d\d+(?![^\s,\]}])/;
const [QUOTE, BACKSLASH, PLUS, MINUS, DOT] = [0x22, 0x5c, 0x2b, 0x2d, 0x2e];
const [ZERO, NINE, CAPITAL_E, SMALL_E] = [0x30, 0x39, 0x45, 0x65];
const BATCH = 1000;

/** Where the string that opens at `from` closes. */
function endOfString(json: string, from: number): number {
  for (let end = json.indexOf('"', from + 1); ; end = json.indexOf('"', end + 1)) {
    let escapes = 0;
    while (json.charCodeAt(end - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end;
  }
}

/** Finds each number of a valid JSON text that has 16 characters or more, or an exponent. */
function forLongNumbers(json: string, found: (start: number, end: number) => void): void {
  for (let at = 0; at < json.length; at++) {
    let code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (code === MINUS || (code >= ZERO && code <= NINE)) {
      const start = at;
      let exponent = false;
      for (; ; code = json.charCodeAt(++at)) {
        if (code === SMALL_E || code === CAPITAL_E) exponent = true;
        else if (!(code >= ZERO && code <= NINE) && code !== DOT && code !== MINUS && code !== PLUS) break;
      }
      if (exponent || at - start > 15) found(start, at);
    }
  }
}

/** Puts quotes around each number of a valid JSON text that a double cannot hold. Null if there is none. */
function quoteExactNumbers(json: string): string | null {
  let quoted = "";
  let copied = 0;
  let starts: number[] = [];
  let texts: string[] = [];
  // JSON converts a list of numbers several times as fast as Number and String convert them one by one.
  const quoteBatch = () => {
    const given = `[${texts.join()}]`;
    const back = JSON.stringify(JSON.parse(given));
    const pieces: string[] = [];
    for (const [at, written] of back === given ? [] : back.slice(1, -1).split(",").entries()) {
      const [start, text] = [starts[at]!, texts[at]!];
      if (fitsDouble(text, written)) continue;
      pieces.push(json.slice(copied, start), '"', text, '"');
      copied = start + text.length;
    }
    quoted += pieces.join("");
    [starts, texts] = [[], []];
  };
  forLongNumbers(json, (start, end) => {
    starts.push(start);
    if (texts.push(json.slice(start, end)) === BATCH) quoteBatch();
  });
  if (texts.length > 0) quoteBatch();
  return copied === 0 ? null : quoted + json.slice(copied);
}

type Container = Record<string, unknown>;

/**
 * JSON.parse that gives an ExactNumber for each number that a double cannot hold. Such a text is parsed twice, the second
 * time with those numbers in quotes, and the two results differ just there.
 * The parser of lossless-json is not used, because it takes 30 bytes of heap for each character of a string.
 */
export function parseJson(json: string): unknown {
  const root = { value: JSON.parse(json) as unknown };
  const quoted = MANY_DIGITS.test(json) || LONG_EXPONENT.test(json) ? quoteExactNumbers(json) : null;
  if (quoted === null) return root.value;
  // A loop, since a request may be nested deeper than the stack.
  const pairs: [Container, Container][] = [[root, { value: JSON.parse(quoted) as unknown }]];
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [rounded, exact] = pair;
    for (const key of (Array.isArray(rounded) ? rounded.keys() : Object.keys(rounded)) as Iterable<string>) {
      const [value, twin] = [rounded[key], exact[key]];
      if (typeof value === "number" && typeof twin === "string") rounded[key] = new ExactNumber(twin);
      else if (typeof value === "object" && value !== null) pairs.push([value as Container, twin as Container]);
    }
  }
  return root.value;
}
