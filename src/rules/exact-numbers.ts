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

/** Whether a double gives the same number back. A whole number must also stay whole: many languages read 1e+21 as a float. */
function fitsDouble(text: string): boolean {
  const double = Number(text);
  const written = String(double);
  if (written === text) return true;
  if (!Number.isFinite(double) || (isInteger(text) && double !== 0)) return false;
  return isNumber(text) && compareNumber(text, written) === 0;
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
const NUMBER = /[\d.eE+-]+/y;
const [QUOTE, BACKSLASH, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x2d, 0x30, 0x39];

/** Puts quotes around each number of a valid JSON text that a double cannot hold. Null if there is none. */
function quoteExactNumbers(json: string): string | null {
  const pieces: string[] = [];
  let copied = 0;
  let quoted = false;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) quoted = !quoted;
    else if (code === BACKSLASH) at++;
    else if (!quoted && (code === MINUS || (code >= ZERO && code <= NINE))) {
      NUMBER.lastIndex = at;
      NUMBER.test(json);
      const end = NUMBER.lastIndex;
      const text = json.slice(at, end);
      if ((text.length > 15 || LONG_EXPONENT.test(text)) && !fitsDouble(text)) {
        pieces.push(json.slice(copied, at), text);
        copied = end;
      }
      at = end - 1;
    }
  }
  if (copied === 0) return null;
  pieces.push(json.slice(copied));
  return pieces.join('"');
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
