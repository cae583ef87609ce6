import cronstrue from "cronstrue/i18n";
import { badInput, quote } from "../input/refusal";
import type { CronSpec } from "./cron";
import type { DayRule } from "./days";
import { parseExpressions, type Expression } from "./expression";
import { FIELDS, lastOf, valuesOf, type Field, type Span } from "./fields";

/** Finds cronstrue's name for a language tag, or for a POSIX locale such as `zh_CN.UTF-8`. */
function resolveLocale(locale: string): string {
  const [language = "", ...rest] = locale
    .trim()
    .toLowerCase()
    .split(/[-_.@]/, 8);
  if (language === "zh") {
    const traditional = !rest.includes("hans") && rest.some((part) => ["hant", "tw", "hk", "mo"].includes(part));
    return traditional ? "zh_TW" : "zh_CN";
  }
  if (language === "pt") return rest.includes("pt") ? "pt_PT" : "pt_BR";
  if (language === "no") return "nb";
  if (Object.hasOwn(cronstrue.locales, language)) return language;
  const known = Object.keys(cronstrue.locales).map((name) => name.replace("_", "-"));
  throw badInput("locale", `${quote(locale)} is not a known locale. Use one of ${known.sort().join(", ")}.`);
}

/** Writes values in order as a list, with three or more in a row as a range. */
function listOf(values: number[]): string {
  const runs: number[][] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.at(-1) === value - 1) run.push(value);
    else runs.push([value]);
  }
  return runs.map((run) => (run.length < 3 ? run.join(",") : `${run[0]}-${run.at(-1)}`)).join(",");
}

function spanText(field: Field, { from, to, step }: Span): string {
  if (from === to) return `${from}`;
  const open = to === lastOf(field);
  if (step === 1) return open && from === field.min ? "*" : `${from}-${to}`;
  if (!open) return `${from}-${to}/${step}`;
  // "Every 2 years" alone does not say which ones.
  return `${from === field.min && field.cycle ? "*" : from}/${step}`;
}

/** cronstrue words one span well, but is surest of a list when it holds plain values and ranges. */
function fieldText(field: Field, spans: Span[]): string {
  if (spans.length === 1 || !field.cycle) return spans.map((span) => spanText(field, span)).join(",");
  const values = valuesOf(field, spans);
  return spans.every(({ from, to }) => from === to) ? values.join(",") : listOf(values);
}

/** The text of one day field, with what cronstrue has no sentence for. */
interface DayField {
  text: string;
  /** The `L-n` of an `L-nW`. */
  nearestWeekdayTo?: string;
  /** The week of a weekday that is counted from the month's end, as in `7-13`. */
  daysBeforeLast?: string;
}

const ANY: DayField = { text: "*" };
/** Where both day fields must match, each pair gets a sentence. Past this many, the fields are worded apart. */
const MAX_PAIRS = 12;

/** Splits day rules into as few fields as cronstrue can word: its L and W have to stand alone. Null is every day. */
function dayFields(rules: DayRule[]): { days: DayField[]; weekdays: DayField[] } | null {
  const spans: Span[] = [];
  const plainWeekdays = new Set<number>();
  const weekdays: DayField[] = [];
  const days: DayField[] = [];
  for (const rule of rules) {
    if (rule.kind === "dates") spans.push(rule.span);
    else if (rule.kind === "weekdays") rule.weekdays.forEach((weekday) => plainWeekdays.add(weekday));
    else if (rule.kind === "nthWeekday") weekdays.push({ text: `${rule.weekday}#${rule.nth}` });
    else if (rule.kind === "lastWeekday") {
      const daysBeforeLast = `${7 * (rule.nth - 1)}-${7 * rule.nth - 1}`;
      weekdays.push(rule.nth === 1 ? { text: `${rule.weekday}L` } : { text: `${rule.weekday}`, daysBeforeLast });
    } else if (rule.kind === "nearestWeekday") days.push({ text: `${rule.date}W` });
    else if (rule.daysBefore === 0) days.push({ text: rule.nearestWeekday ? "LW" : "L" });
    else {
      const text = `L-${rule.daysBefore}`;
      days.push({ text, nearestWeekdayTo: rule.nearestWeekday ? text : undefined });
    }
  }
  if (rules.length === 0 || plainWeekdays.size === 7 || valuesOf(FIELDS.day, spans).length === 31) return null;
  if (spans.length > 0) days.unshift({ text: fieldText(FIELDS.day, spans) });
  if (plainWeekdays.size > 0) weekdays.unshift({ text: listOf([...plainWeekdays].sort()) });
  return { days, weekdays };
}

/** cronstrue gets a rewritten expression, as it knows no dialect by name and guesses at what 6 fields mean. */
function sentences({ seconds, minutes, hours, days, onlyOn, months, years }: Expression, locale: string): string[] {
  const time = [fieldText(FIELDS.second, seconds), fieldText(FIELDS.minute, minutes), fieldText(FIELDS.hour, hours)];
  const month = fieldText(FIELDS.month, months);
  const year = years ? fieldText(FIELDS.year, years) : "*";
  const words = cronstrue.locales[locale]!;

  function sentence(day = ANY, weekday = ANY): string {
    const text = [...time, day.text, month, weekday.text, year].join(" ");
    const options = { locale, use24HourTimeFormat: true, logicalAndDayFields: onlyOn.length > 0 };
    const note = (pattern: string, value?: string) =>
      value === undefined ? "" : ` (${pattern.replace("%s", value).replace(/^,/, "").trim()})`;
    return (
      cronstrue.toString(text, options) +
      note(words.weekdayNearestDayX0(), day.nearestWeekdayTo) +
      note(words.commaDaysBeforeTheLastDayOfTheMonth(weekday.daysBeforeLast), weekday.daysBeforeLast)
    );
  }

  const either = dayFields(days) ?? { days: [ANY], weekdays: [] };
  const required = dayFields(onlyOn)?.weekdays;
  if (!required) {
    const length = Math.max(either.days.length, either.weekdays.length);
    return Array.from({ length }, (_, index) => sentence(either.days[index], either.weekdays[index]));
  }
  if (either.days.length * required.length <= MAX_PAIRS) {
    return either.days.flatMap((day) => required.map((weekday) => sentence(day, weekday)));
  }
  const lists = [either.days.map((day) => sentence(day)), required.map((weekday) => sentence(ANY, weekday))];
  return [lists.map((list) => `(${list.join("; ")})`).join(" & ")];
}

/** Puts an expression into words, in English unless a locale is given. */
export function describeCron({ cron, cronDialect }: CronSpec, locale?: string | null): string {
  const language = resolveLocale(locale || "en");
  const expressions = parseExpressions(cron, cronDialect);
  return [...new Set(expressions.flatMap((expression) => sentences(expression, language)))].join("; ");
}
