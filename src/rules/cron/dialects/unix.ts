import { quote } from "../../input/refusal";
import { parseDateRule, parseWeekdayRule } from "../days";
import { badCron, FIELDS, isAny, parseSpans, type Field } from "../fields";
import {
  expandMacro,
  fieldsOf,
  isFixedTime,
  MACROS,
  wrongFieldCount,
  type Dialect,
  type Expression,
  type SixFields,
} from "./dialect";

export type SevenFields = [...SixFields, year: string];

const ALL_MACROS = new Map([
  ...MACROS,
  ["@minutely", "0 * * * * *"],
  ["@every_minute", "0 * * * * *"],
  ["@secondly", "* * * * * *"],
  ["@every_second", "* * * * * *"],
]);

export function splitFields(source: string): SevenFields {
  const fields = fieldsOf(expandMacro(source, ALL_MACROS));
  if (fields.length < 5 || fields.length > 7) {
    throw wrongFieldCount(source, "Write 5 (minute hour day month weekday), 6 (seconds first) or 7 (year last).");
  }
  if (fields.length === 6 && /^\d{4}/.test(fields[5]!)) {
    throw badCron(`${quote(source)} ends in a year, but 6 fields begin with seconds. Put "0 " in front to make 7.`);
  }
  if (fields.length === 5) fields.unshift("0");
  if (fields.length === 6) fields.push("*");
  return fields as SevenFields;
}

/** With both day fields set, a day that matches either one fires. */
export function readFields(source: string, fields: SevenFields, weekdays: Field): Expression {
  const [second, minute, hour, day, month, weekday, year] = fields;
  const items = (text: string): string[] => (isAny(text) ? [] : text.split(","));
  return {
    source,
    seconds: parseSpans(FIELDS.second, second),
    minutes: parseSpans(FIELDS.minute, minute),
    hours: parseSpans(FIELDS.hour, hour),
    days: [...items(day).map(parseDateRule), ...items(weekday).map((item) => parseWeekdayRule(weekdays, item))],
    onlyOn: [],
    months: parseSpans(FIELDS.month, month),
    years: isAny(year) ? null : parseSpans(FIELDS.year, year),
    fixedTime: isFixedTime(second, minute, hour),
  };
}

export const unix: Dialect = { read: (source) => readFields(source, splitFields(source), FIELDS.unixWeekday) };
