import { quote } from "../../input/refusal";
import { badCron, FIELDS, type Field } from "../fields";
import { fieldsOf, wrongFieldCount, type Dialect } from "./dialect";
import { readFields, splitFields, type SevenFields } from "./unix";

const { second, minute, hour, day, month, quartzWeekday, year } = FIELDS;
const IN_ORDER: Field[] = [second, minute, hour, day, month, quartzWeekday, year];

/** Quartz skips empty items. */
const itemsOf = (text: string): string[] => (/[^,]/.test(text) ? text.split(",").filter(Boolean) : [text]);

/** Rewrites the spellings that only Quartz has: `/5`, a step of 0, a huge step in a range, and `THURS`. */
function plainItem({ max, cycle = Infinity, names = [] }: Field, item: string): string {
  const [, first = "*", last, step] = /^(\*|\d+)?(?:-(\d+))?\/(\d+)$/.exec(item) ?? [];
  if (step === undefined) {
    return item.replace(/[A-Z]{4,}/g, (word) =>
      names.some((name) => name.toUpperCase().startsWith(word)) ? word.slice(0, 3) : word,
    );
  }
  if (last === undefined) return Number(step) === 0 ? first : `${first}/${step}`;
  if (!/^\d/.test(item) || (Number(step) > 0 && Number(step) <= cycle)) return item;
  // Only the start is left, but the end must still be valid.
  return Number(last) <= max ? first : `${first}-${last}`;
}

function checkItem(field: Field, item: string): void {
  const refuse = (reason: string) => badCron(`the ${field.name} field has ${quote(item)}. ${reason}`);
  if (item.includes("?")) throw refuse("Quartz takes ? only as the whole of the day or the weekday. Write *.");
  const [, step] = /^[*\d]*\/(\d+)$/.exec(item) ?? [];
  if (Number(step) > field.max) throw refuse(`Quartz takes no step over ${field.max} there.`);
  if (!field.names) return;
  if (/^\d+-[A-Z]|^[A-Z]+-\d/.test(item)) throw refuse("Quartz takes no range of a name and a number. Use one kind.");
  // Quartz takes these two, but fires on other days than they say.
  if (/^[A-Z].*\//.test(item)) throw refuse("Quartz ignores a step after a name. Use numbers, or remove the step.");
  if (/^[A-Z]{4,}[-#]/.test(item) || (field === quartzWeekday && /^[A-Z]{4,}L$/.test(item))) {
    throw refuse("Quartz ignores all that follows a long name. Use names of three letters.");
  }
}

/** Quartz's CronExpression, which XXL-JOB has too. `read` also takes UNIX's forms, which stored expressions may have. */
export const quartz: Dialect = {
  read(source) {
    const fields = splitFields(source).map((text, at) =>
      itemsOf(text)
        .map((item) => plainItem(IN_ORDER[at]!, item))
        .join(),
    );
    return readFields(source, fields as SevenFields, quartzWeekday);
  },
  checkNew(source) {
    const fields = fieldsOf(source);
    if (fields.length < 6 || fields.length > 7) {
      throw wrongFieldCount(source, "QUARTZ takes 6 (second minute hour day month weekday) or 7 (year last).");
    }
    const [, , , days, , weekdays] = splitFields(source);
    for (const [at, text] of fields.entries()) {
      const field = IN_ORDER[at]!;
      if (text === "?" && (field === day || field === quartzWeekday)) continue;
      for (const item of itemsOf(text)) checkItem(field, item);
    }
    if ((days === "?") === (weekdays === "?")) {
      throw badCron(
        `${quote(source)} needs ? as either its day or its weekday, since Quartz takes just one of the two. ` +
          `With both set, SPRING fires when both match and UNIX when either does.`,
      );
    }
    if (weekdays.includes("L") ? weekdays.includes(",") : weekdays.includes("#") && itemsOf(weekdays).length > 1) {
      throw badCron(`${quote(weekdays)} has L or # in a list, which Quartz cannot do. Join expressions with ";".`);
    }
  },
};
