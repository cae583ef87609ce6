import { quote } from "../../input/refusal";
import { parseDateRule, parseWeekdayRule, type DayRule } from "../days";
import { badCron, FIELDS, parseValue, spanOf, valuesOf, type Field, type Span } from "../fields";
import { expandMacro, fieldsOf, isFixedTime, MACROS, wrongFieldCount, type Dialect, type SixFields } from "./dialect";

const WEEKDAY = FIELDS.unixWeekday;
const SUNDAY = 7;

/** Spring's week runs from Monday as 1 to Sunday as 7. Sunday is 0 only when written so, or at the start of a range. */
function readSpan(field: Field, item: string): Span {
  const refuse = (reason: string) => badCron(`the ${field.name} field has ${quote(item)}. ${reason}`);
  const match = /^(?:\*|(\d+|[A-Z]{3})(?:-(\d+|[A-Z]{3}))?)(?:\/(0*[1-9]\d{0,8}))?$/.exec(item);
  if (!match) {
    throw refuse("SPRING takes *, a number, a name of three letters, a range (a-b) or a step (*/n, a/n, a-b/n).");
  }
  const [, first, last, every] = match;
  const step = Number(every ?? 1);
  if (first === undefined) return spanOf(field === WEEKDAY ? 1 : field.min, field.max, step);
  const valueOf = (text: string) => (field === WEEKDAY && text === "SUN" ? SUNDAY : parseValue(field, text));
  const value = valueOf(first);
  if (last === undefined) return spanOf(value, every === undefined ? value : field.max, step);
  const [from, to] = [field === WEEKDAY ? value % SUNDAY : value, valueOf(last)];
  if (to < from) throw refuse("A SPRING range cannot wrap. Write it as two ranges.");
  return spanOf(from, to, step);
}

function readDate(item: string): DayRule {
  if (!/[LW]/.test(item)) return { kind: "dates", span: readSpan(FIELDS.day, item) };
  if (/^L-(0+|\d+W)$/.test(item)) throw badCron(`${quote(item)} is not a SPRING day. Write L, L-3, LW or 15W.`);
  return parseDateRule(item);
}

function readWeekday(item: string): DayRule {
  if (/^(\d+|[A-Z]{3})(L$|#)/.test(item)) return parseWeekdayRule(WEEKDAY, item);
  return { kind: "weekdays", weekdays: valuesOf(WEEKDAY, [readSpan(WEEKDAY, item)]) };
}

/** Spring's CronExpression, as in `@Scheduled`. A day has to match both day fields. */
export const spring: Dialect = {
  read(source) {
    const fields = fieldsOf(expandMacro(source, MACROS));
    if (fields.length !== 6) throw wrongFieldCount(source, "SPRING takes 6: second minute hour day month weekday.");
    const [second, minute, hour, day, month, weekday] = fields as SixFields;
    const spans = (field: Field, text: string) => text.split(",").map((item) => readSpan(field, item));
    const items = (text: string) => (text === "?" || text === "*" ? [] : text.split(","));
    return {
      source,
      seconds: spans(FIELDS.second, second),
      minutes: spans(FIELDS.minute, minute),
      hours: spans(FIELDS.hour, hour),
      days: items(day).map(readDate),
      onlyOn: items(weekday).map(readWeekday),
      months: spans(FIELDS.month, month),
      years: null,
      fixedTime: isFixedTime(second, minute, hour),
    };
  },
};
