import { quote } from "../../input/refusal";
import type { DayRule } from "../days";
import { badCron, FIELDS, isAny, spanOf, valuesOf, type Field, type Span } from "../fields";
import { fieldsOf, isFixedTime, wrongFieldCount, type Dialect } from "./dialect";

/** Sunday is 0 and never 7, so AntJob's `1-7` leaves it out. */
const WEEKDAY: Field = { name: "weekday", min: 0, max: 6, cycle: 7 };

const refuse = (field: Field, item: string, reason: string) =>
  badCron(`the ${field.name} field has ${quote(item)}. ${reason}`);

/** Every field counts from 0 and drops the values that it lacks, so a step of 2 over all days gives the even ones. */
function readSpan(field: Field, item: string): Span {
  const match = /^(?:[*?]|(\d{1,9})(?:-(\d{1,9}))?)(?:\/(0*[1-9]\d{0,8}))?$/.exec(item);
  if (!match) throw refuse(field, item, "ANTJOB takes *, ?, a number, a range (a-b) or a step (*/n, a/n, a-b/n).");
  const [, first, last, every] = match;
  const [start, step] = [Number(first ?? 0), Number(every ?? 1)];
  const end = last ?? (every === undefined ? first : undefined);
  const [from, to] = [start < field.min ? start + step : start, Math.min(Number(end ?? Infinity), field.max)];
  if (from <= to) return spanOf(from, to, step);
  throw refuse(
    field,
    item,
    `In AntJob that never matches. Use ${field.min} to ${field.max}, with no range that wraps.`,
  );
}

function readWeekdays(item: string): DayRule[] {
  const weekdaysOf = (text: string) => valuesOf(WEEKDAY, [readSpan(WEEKDAY, text)]);
  if (/-.*\//.test(item)) throw refuse(WEEKDAY, item, "AntJob ignores a step after a range of weekdays. List them.");
  if (!item.includes("#")) return [{ kind: "weekdays", weekdays: weekdaysOf(item) }];
  const [, days, fromEnd, nth] = /^(\d+(?:-\d+)?)#(L?)([1-5])$/.exec(item) ?? [];
  if (days === undefined) {
    throw refuse(WEEKDAY, item, "Write 5#2 for a month's second Friday, or 5#L1 for its last. The count is 1 to 5.");
  }
  return weekdaysOf(days).map((weekday) => ({
    kind: fromEnd ? "lastWeekday" : "nthWeekday",
    weekday,
    nth: Number(nth),
  }));
}

/** AntJob keeps one rule for each weekday, so it fails on a second one or lets it replace the first. */
function checkOneRuleEach(text: string, rules: DayRule[]): void {
  const counted = rules.flatMap((rule) => ("weekday" in rule ? [rule.weekday] : []));
  const plain = rules.flatMap((rule) => ("weekdays" in rule ? rule.weekdays : []));
  if (counted.some((weekday, at) => counted.indexOf(weekday) < at || plain.includes(weekday))) {
    throw refuse(WEEKDAY, text, 'AntJob takes one rule for each weekday. Join expressions with ";".');
  }
}

/** NewLife's Cron, as in AntJob. Seconds come first, missing fields are `*`, and a day has to match both day fields. */
export const antJob: Dialect = {
  read(source) {
    const fields = fieldsOf(source);
    if (fields.length > 7) throw wrongFieldCount(source, "ANTJOB takes 1 to 6: second minute hour day month weekday.");
    const [second = "*", minute = "*", hour = "*", day = "*", month = "*", weekday = "*", year = "*"] = fields;
    if (!isAny(year)) throw refuse(FIELDS.year, year, "AntJob ignores it. Remove it, and set startsAt and endsAt.");
    const spans = (field: Field, text: string) => text.split(",").map((item) => readSpan(field, item));
    const onlyOn = isAny(weekday) ? [] : weekday.split(",").flatMap(readWeekdays);
    checkOneRuleEach(weekday, onlyOn);
    return {
      source,
      seconds: spans(FIELDS.second, second),
      minutes: spans(FIELDS.minute, minute),
      hours: spans(FIELDS.hour, hour),
      days: isAny(day) ? [] : spans(FIELDS.day, day).map((span) => ({ kind: "dates", span })),
      onlyOn,
      months: spans(FIELDS.month, month),
      years: null,
      fixedTime: isFixedTime(second, minute, hour),
    };
  },
};
