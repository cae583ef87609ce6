import { LRUCache } from "lru-cache";
import { badInput, quote } from "../input/refusal";
import { jsonText } from "../values/exact-numbers";
import { isJsonObject, jsonBytes, type Json } from "../values/json";
import { DAY, HOUR, MINUTE, SECOND } from "./durations";
import { fromWall, offsetAt, toWall } from "./zone";

interface Window {
  start: number;
  end: number;
}

type Shift = (at: number, zone: string) => number;
/** Prints one piece of a format. The date's UTC fields hold the zone's clock reading. */
type Printer = (wall: Date, offset: number) => string;
type Template = (window: Window, zone: string) => string;

/** Carries the cause and the fix to whoever knows the field. */
class Malformed extends Error {}

const CANDIDATE = /\{(dt|datatime|end)((?: *[+:-][^{}]*)?)\}/gi;
const MAX_LENGTH = 200;
const DEFAULT_FORMAT = "yyyy-MM-dd HH:mm:ss";

/** Tells a template, even a mistyped one, from the likes of `{end-user}`, `{end: now}` and `{end:5}`. */
function isMeantAsTemplate(tail: string): boolean {
  if (/^-[a-z]{2}/i.test(tail)) return false;
  const format = /^ *:(.+)$/s.exec(tail)?.[1];
  if (format === undefined) return true;
  const tokens = format.replace(/'[^']*'/g, "");
  return /^\s/.test(format) ? /\b(yy|mm|dd|hh)/i.test(tokens) : /[a-z]/i.test(tokens);
}

/**
 * Whether the braces belong to another language, as in Go's `{{end}}` and the shell's `${END}` or `${END:-now}`.
 * `sales${dt:yyyyMMdd}` names a partition, and `$${dt}$$` is quoted SQL, so both are filled.
 */
function isForeign(before: string, tail: string, after: string): boolean {
  if (before.endsWith("{")) return after === "}";
  return before.endsWith("$") && before !== "$$" && /^($|:[-=+?])/.test(tail);
}

const YEAR = 365 * DAY;
const MAX_SHIFT = 1000 * YEAR;

/** Days and longer keep the time of day across a clock change. For months and years, `length` is only a rough size. */
const UNITS: Record<string, { length: number; months?: number }> = {
  y: { length: YEAR, months: 12 },
  M: { length: YEAR / 12, months: 1 },
  w: { length: 7 * DAY },
  d: { length: DAY },
  H: { length: HOUR },
  h: { length: HOUR },
  m: { length: MINUTE },
  s: { length: SECOND },
};

/** A day that the month lacks becomes its last. */
function addMonths(wall: number, months: number): number {
  const date = new Date(wall);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  return date.setUTCDate(Math.min(day, date.getUTCDate()));
}

function parseShifts(text: string): Shift[] {
  let distance = 0;
  return (text.replaceAll(" ", "").match(/[+-][^+-]*/g) ?? []).map((shift) => {
    const unit = /^[+-]\d+[a-z]$/i.test(shift) ? UNITS[shift.slice(-1)] : undefined;
    if (!unit) {
      throw new Malformed(`${quote(shift)} is not a shift. Write a sign, a number and one of y M w d H m s, as in -1d`);
    }
    const { length, months } = unit;
    const count = Number(shift.slice(0, -1));
    distance += Math.abs(count) * length;
    if (distance > MAX_SHIFT) throw new Malformed("it shifts by more than 1,000 years. Use a smaller shift");
    if (length < DAY || count === 0) return (at) => at + count * length;
    return (at, zone) => {
      const wall = toWall(at, zone);
      return fromWall(months ? addMonths(wall, count * months) : wall + count * length, zone);
    };
  });
}

const pad = (value: number, width: number): string => String(value).padStart(width, "0");

function printOffset(offset: number, separator: string): string {
  const minutes = Math.round(Math.abs(offset) / MINUTE);
  return `${offset < 0 ? "-" : "+"}${pad(Math.floor(minutes / 60), 2)}${separator}${pad(minutes % 60, 2)}`;
}

const printMilliseconds: Printer = (wall) => pad(wall.getUTCMilliseconds(), 3);
const printIsoOffset: Printer = (_, offset) => (offset === 0 ? "Z" : printOffset(offset, ":"));

const TOKENS: Record<string, Printer> = {
  yyyy: (wall) => pad(wall.getUTCFullYear(), 4),
  yy: (wall) => pad(wall.getUTCFullYear() % 100, 2),
  MM: (wall) => pad(wall.getUTCMonth() + 1, 2),
  M: (wall) => pad(wall.getUTCMonth() + 1, 1),
  dd: (wall) => pad(wall.getUTCDate(), 2),
  d: (wall) => pad(wall.getUTCDate(), 1),
  HH: (wall) => pad(wall.getUTCHours(), 2),
  H: (wall) => pad(wall.getUTCHours(), 1),
  mm: (wall) => pad(wall.getUTCMinutes(), 2),
  m: (wall) => pad(wall.getUTCMinutes(), 1),
  ss: (wall) => pad(wall.getUTCSeconds(), 2),
  s: (wall) => pad(wall.getUTCSeconds(), 1),
  fff: printMilliseconds,
  SSS: printMilliseconds,
  zzz: (_, offset) => printOffset(offset, ":"),
  xxx: (_, offset) => printOffset(offset, ":"),
  xx: (_, offset) => printOffset(offset, ""),
  XXX: printIsoOffset,
  K: printIsoOffset,
  // A literal Z after a local time would claim that it is UTC.
  Z: printIsoOffset,
  T: () => "T",
};

/** What the tokens of other libraries are most likely meant to be. */
const LOOKALIKES: Record<string, string> = { YYYY: "yyyy", YY: "yy", DD: "dd", D: "d", hh: "HH", h: "H", SS: "ss" };

function parsePiece(piece: string): Printer {
  if (piece === "'") throw new Malformed("a quote in its format is never closed. Add the closing '");
  if (piece === "%") throw new Malformed("its format has a %, as in strftime. Write yyyy-MM-dd, or '%' for the sign");
  if (piece.startsWith("'")) return () => piece.slice(1, -1) || "'";
  if (!/^[a-z]/i.test(piece)) return () => piece;
  const printer = TOKENS[piece];
  if (printer) return printer;
  const tokens = LOOKALIKES[piece] ?? "yyyy, yy, MM, M, dd, d, HH, H, mm, m, ss, s, fff or zzz";
  throw new Malformed(`${quote(piece)} is not a format token. Use ${tokens}, or put plain text in 'single quotes'`);
}

function parseFormat(format: string): Printer[] {
  if (format === "") throw new Malformed("its format is empty. Add one such as yyyyMMdd, or drop the colon");
  return Array.from(format.matchAll(/'[^']*'|([a-zA-Z])\1*|[^]/g), ([piece]) => parsePiece(piece));
}

function parseTemplate(name: string, tail: string): Template {
  if (tail.length > MAX_LENGTH) throw new Malformed(`it is over ${MAX_LENGTH} characters long. Shorten it`);
  const bound = name.toLowerCase() === "end" ? "end" : "start";
  const colon = tail.indexOf(":");
  const shifts = parseShifts(colon < 0 ? tail : tail.slice(0, colon));
  const printers = parseFormat(colon < 0 ? DEFAULT_FORMAT : tail.slice(colon + 1).trim());
  return (window, zone) => {
    const at = shifts.reduce((shifted, shift) => shift(shifted, zone), window[bound]);
    const offset = offsetAt(at, zone);
    const wall = new Date(at + offset);
    return printers.map((print) => print(wall, offset)).join("");
  };
}

const templates = new LRUCache<string, Template>({ max: 5000 });

function templateOf(name: string, tail: string): Template | Malformed {
  try {
    let template = templates.get(name + tail);
    if (!template) templates.set(name + tail, (template = parseTemplate(name, tail)));
    return template;
  } catch (error) {
    if (error instanceof Malformed) return error;
    throw error;
  }
}

/** Copies only the arrays and objects in which something changes. */
function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (!Array.isArray(value) && !isJsonObject(value)) return value;
  const before = Array.isArray(value) ? value : Object.values(value);
  const after = before.map((inner) => mapStrings(inner, change));
  if (after.every((inner, index) => inner === before[index])) return value;
  // Unlike assignment, fromEntries keeps a `__proto__` key as data.
  return Array.isArray(value) ? after : Object.fromEntries(Object.keys(value).map((key, i) => [key, after[i]!]));
}

function replaceTemplates(value: Json, replace: (source: string, template: Template | Malformed) => string): Json {
  function replaceOne(source: string, name: string, tail: string, at: number, text: string): string {
    const [before, after] = [text.slice(Math.max(at - 2, 0), at), text.charAt(at + source.length)];
    if (isForeign(before, tail, after) || !isMeantAsTemplate(tail)) return source;
    return replace(source, templateOf(name, tail));
  }
  return mapStrings(value, (text) => (text.includes("{") ? text.replace(CANDIDATE, replaceOne) : text));
}

export function checkTemplates(field: string, value: Json): void {
  replaceTemplates(value, (source, template) => {
    if (!(template instanceof Malformed)) return source;
    throw badInput(field, `the template ${quote(source)} cannot be read: ${template.message}.`);
  });
}

/** Fills in the window's bounds. A malformed template stays as typed, so that it can never stop a slot from firing. */
export function fillTemplates(value: Json, window: Window, zone: string): Json {
  return replaceTemplates(value, (source, template) =>
    template instanceof Malformed ? source : template(window, zone),
  );
}

/** Filling a template takes about as long as copying this many bytes. */
const TEMPLATE_BYTES = 200;

/** The bytes that a filled copy of a value counts for in a budget. */
export function filledBytes(value: Json): number {
  return value === null ? 0 : jsonBytes(value) + TEMPLATE_BYTES * (jsonText(value).match(CANDIDATE)?.length ?? 0);
}
