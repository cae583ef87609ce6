import { badInput, quote, type Refusal } from "../input/refusal";

export interface Field {
  name: string;
  min: number;
  max: number;
  /** How many values there are before the field comes round again. Years never do. */
  cycle?: number;
  /** Full names, from `min` up. Their first three letters do as well. */
  names?: readonly string[];
}

/** One item of a field's list. `to` is below `from` when it wraps. */
export interface Span {
  from: number;
  to: number;
  step: number;
}

export const WEEKDAY_NAMES = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTH_NAMES = "January February March April May June July August September October November December".split(" ");

export const FIELDS = {
  second: { name: "second", min: 0, max: 59, cycle: 60 },
  minute: { name: "minute", min: 0, max: 59, cycle: 60 },
  hour: { name: "hour", min: 0, max: 23, cycle: 24 },
  day: { name: "day of the month", min: 1, max: 31, cycle: 31 },
  month: { name: "month", min: 1, max: 12, cycle: 12, names: MONTH_NAMES },
  unixWeekday: { name: "weekday", min: 0, max: 7, cycle: 7, names: WEEKDAY_NAMES },
  quartzWeekday: { name: "QUARTZ weekday", min: 1, max: 7, cycle: 7, names: WEEKDAY_NAMES },
  year: { name: "year", min: 1970, max: 9999 },
} satisfies Record<string, Field>;

export const badCron = (reason: string): Refusal => badInput("cron", reason);

/** Whether a field leaves its unit open. */
export const isAny = (text: string): boolean => /^[*?](\/1)?$/.test(text);

/** The last value that is not another name for the first, as weekday 7 is for 0. */
export const lastOf = ({ min, max, cycle }: Field): number => (cycle ? min + cycle - 1 : max);

/** Reads a number or an upper-case name. */
export function parseValue(field: Field, text: string): number {
  const { name, min, max, names } = field;
  const index = names?.findIndex((full) => [full, full.slice(0, 3)].some((form) => form.toUpperCase() === text)) ?? -1;
  if (index >= 0) return min + index;
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  const orName = names ? `, or a name such as ${names[1]!.slice(0, 3).toUpperCase()}` : "";
  throw badCron(`${quote(text)} is not a valid ${name}. Use ${min} to ${max}${orName}.`);
}

function parseStep(field: Field, text: string): number {
  const most = field.cycle ?? field.max - field.min;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw badCron(
    `${quote(text)} is not a valid step for the ${field.name}, as a step counts within its own field. ` +
      `Use 1 to ${most}, or put the step in a larger field.`,
  );
}

export function parseSpan(field: Field, item: string): Span {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\w+))?$/.exec(item);
  if (!match) {
    throw badCron(
      `the ${field.name} field has ${item ? quote(item) : "an empty item"}, which cannot be read. ` +
        `Write *, a value, a range (a-b) or a step (*/n, a/n, a-b/n), with single commas between items.`,
    );
  }
  const [, first, last, every] = match;
  const step = every === undefined ? 1 : parseStep(field, every);
  if (first === undefined) return { from: field.min, to: lastOf(field), step };

  const from = parseValue(field, first);
  if (last === undefined) return { from, to: every === undefined ? from : lastOf(field), step };
  const to = parseValue(field, last);
  if (to < from && !field.cycle) throw badCron(`the years ${quote(item)} run backwards. Put the earlier year first.`);
  return { from, to, step };
}

/** A span that does not wrap. A step that leaves it at once makes it a single value. */
export const spanOf = (from: number, to: number, step: number): Span =>
  from + step > to ? { from, to: from, step: 1 } : { from, to, step };

export const parseSpans = (field: Field, text: string): Span[] => text.split(",").map((item) => parseSpan(field, item));

/** Every value that the spans cover, once each and in order. */
export function valuesOf(field: Field, spans: Span[]): number[] {
  const { min, cycle = Infinity } = field;
  const values = new Set<number>();
  for (const { from, to, step } of spans) {
    const end = to < from ? to + cycle : to;
    for (let value = from; value <= end; value += step) values.add(min + ((value - min) % cycle));
  }
  return [...values].sort((a, b) => a - b);
}
