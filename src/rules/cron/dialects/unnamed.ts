import { quote } from "../../input/refusal";
import { badCron, FIELDS, WEEKDAY_NAMES, type Field } from "../fields";
import { fieldsOf, type Dialect } from "./dialect";
import { readFields, splitFields } from "./unix";

/** A number after `#` or `/` is a count, which reads the same in UNIX and QUARTZ. */
const WEEKDAY_NUMBER = /(?<![#/\d])\d+/g;

function reading(field: Field, weekdays: string): string {
  const numbers = (weekdays.match(WEEKDAY_NUMBER) ?? []).map(Number);
  if (numbers.some((number) => number < field.min || number > field.max)) return "no valid weekday";
  return weekdays
    .replace(WEEKDAY_NUMBER, (number) => WEEKDAY_NAMES[(Number(number) - field.min) % 7]!)
    .replace(/(\w+day)L/g, "the last $1");
}

/** How to read an expression's weekdays. A `?` hints at Quartz, whose numbers are a day off, so nothing is guessed. */
function weekdayField(source: string, weekdays: string): Field {
  if (!source.includes("?")) return FIELDS.unixWeekday;
  // Names read the same either way, and a lone L exists only in Quartz.
  if (!weekdays.match(WEEKDAY_NUMBER)) return FIELDS.quartzWeekday;
  throw badCron(
    `${quote(source)} is ambiguous: ${quote(weekdays)} is ${reading(FIELDS.unixWeekday, weekdays)} in UNIX cron and ` +
      `${reading(FIELDS.quartzWeekday, weekdays)} in QUARTZ. ` +
      `Set cronDialect to UNIX, QUARTZ, SPRING or ANTJOB, or use names such as MON.`,
  );
}

/** AWS writes minute, hour, day, month, weekday and year, with a `?` for the day or the weekday. */
function looksLikeAws(source: string): boolean {
  const fields = fieldsOf(source);
  return fields.length === 6 && (fields[2] === "?") !== (fields[4] === "?") && /^(\*|\d{4})/.test(fields[5]!);
}

/** With no dialect given, an expression reads as UNIX, unless it looks like another scheduler's and would differ there. */
export const unnamed: Dialect = {
  read(source) {
    const fields = splitFields(source);
    return readFields(source, fields, weekdayField(source, fields[5]));
  },
  checkNew(source) {
    if (!looksLikeAws(source)) return;
    throw badCron(
      `${quote(source)} is ambiguous: 6 fields begin with seconds here, but with minutes in AWS, whose form this has. ` +
        `For AWS's meaning, write ${quote(`0 ${source}`)} and set cronDialect to QUARTZ.` +
        // With seconds first, the last field is a weekday, which a year cannot be.
        (/\s\d{4}\S*$/.test(source) ? "" : " For seconds first, set cronDialect to UNIX."),
    );
  },
};
