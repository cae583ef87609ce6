import { quote } from "../../input/refusal";
import type { DayRule } from "../days";
import { badCron, type Span } from "../fields";

export interface Expression {
  source: string;
  seconds: Span[];
  minutes: Span[];
  hours: Span[];
  /** A day that any rule picks matches, and with no rules every day does. */
  days: DayRule[];
  /** Weekday rules of which one must match as well, if there are any. */
  onlyOn: DayRule[];
  months: Span[];
  /** Null for every year. */
  years: Span[] | null;
  /** Whether it names its times of day one by one, which decides what it does when the clocks change. */
  fixedTime: boolean;
}

export interface Dialect {
  /** Stored expressions go through this, so what it has once accepted it must always read the same way. */
  read(source: string): Expression;
  /** Refuses, in an expression that is not stored yet, some of what `read` accepts. */
  checkNew?(source: string): void;
}

export type SixFields = [second: string, minute: string, hour: string, day: string, month: string, weekday: string];

export const fieldsOf = (text: string): string[] => text.toUpperCase().split(/\s+/);

export const isFixedTime = (second: string, minute: string, hour: string): boolean =>
  /^[\d,]+$/.test(second + minute + hour);

export function wrongFieldCount(source: string, advice: string): Error {
  const count = fieldsOf(source).length;
  return badCron(`${quote(source)} has ${count} ${count === 1 ? "field" : "fields"}. ${advice}`);
}

/** The macros that Spring and most crons share. */
export const MACROS = new Map([
  ["@yearly", "0 0 0 1 1 *"],
  ["@annually", "0 0 0 1 1 *"],
  ["@monthly", "0 0 0 1 * *"],
  ["@weekly", "0 0 0 * * SUN"],
  ["@daily", "0 0 0 * * *"],
  ["@midnight", "0 0 0 * * *"],
  ["@hourly", "0 0 * * * *"],
]);

export function expandMacro(source: string, macros: Map<string, string>): string {
  const text = source.startsWith("@") ? macros.get(source.toLowerCase()) : source;
  if (text !== undefined) return text;
  throw badCron(`${quote(source)} is not a known macro. Use one of ${[...macros.keys()].join(", ")}.`);
}
