import { quote } from "../input/refusal";
import { badCron, FIELDS, parseSpan, parseValue, valuesOf, type Field, type Span } from "./fields";

/** One way to pick days from a month. Weekdays count from Sunday as 0, whatever the dialect. */
export type DayRule =
  | { kind: "dates"; span: Span }
  | { kind: "nearestWeekday"; date: number }
  | { kind: "fromEnd"; daysBefore: number; nearestWeekday: boolean }
  | { kind: "weekdays"; weekdays: number[] }
  | { kind: "nthWeekday"; weekday: number; nth: number }
  /** `nth` counts back from the month's end. */
  | { kind: "lastWeekday"; weekday: number; nth: number };

const SUNDAY = 0;
const SATURDAY = 6;

export function parseDateRule(item: string): DayRule {
  const fromEnd = /^L(?:-(\d+))?(W)?$/.exec(item);
  if (fromEnd) {
    const daysBefore = Number(fromEnd[1] ?? 0);
    if (daysBefore > 30) throw badCron(`${quote(item)} is before the start of every month. Use L-30 at most.`);
    return { kind: "fromEnd", daysBefore, nearestWeekday: fromEnd[2] !== undefined };
  }
  if (!item.endsWith("W")) return { kind: "dates", span: parseSpan(FIELDS.day, item) };
  if (!/^\d+W$/.test(item)) throw badCron(`${quote(item)} has a W that follows no single day. Write 15W or LW.`);
  return { kind: "nearestWeekday", date: parseValue(FIELDS.day, item.slice(0, -1)) };
}

export function parseWeekdayRule(field: Field, item: string): DayRule {
  const weekdayOf = (text: string): number => (parseValue(field, text) - field.min) % 7;
  if (item === "L") {
    if (field === FIELDS.quartzWeekday) return { kind: "weekdays", weekdays: [SATURDAY] };
    throw badCron(
      "the weekday L names no day. Write FRIL for the month's last Friday, or SAT for the week's last day.",
    );
  }
  if (item.endsWith("L")) return { kind: "lastWeekday", weekday: weekdayOf(item.slice(0, -1)), nth: 1 };

  const [, day, nth] = /^(.+)#(.*)$/.exec(item) ?? [];
  if (day === undefined || nth === undefined) {
    return { kind: "weekdays", weekdays: valuesOf(field, [parseSpan(field, item)]).map((value) => value - field.min) };
  }
  if (!/^[1-5]$/.test(nth)) throw badCron(`${quote(item)} names no week of a month. Follow # with 1 to 5.`);
  return { kind: "nthWeekday", weekday: weekdayOf(day), nth: Number(nth) };
}

/** The dates that the rules pick, in order, from a month of this length that opens on this weekday. */
export function pickDates(rules: DayRule[], length: number, firstWeekday: number): number[] {
  const all = Array.from({ length }, (_, index) => index + 1);
  const weekdayOf = (date: number): number => (firstWeekday + date - 1) % 7;
  const every = (weekday: number): number[] => all.filter((date) => weekdayOf(date) === weekday);

  /** The nearest of Monday to Friday that is still inside the month. */
  function nearestWeekday(date: number): number[] {
    if (date < 1 || date > length) return [];
    if (weekdayOf(date) === SATURDAY) return [date === 1 ? date + 2 : date - 1];
    if (weekdayOf(date) === SUNDAY) return [date === length ? date - 2 : date + 1];
    return [date];
  }

  function pick(rule: DayRule): number[] {
    switch (rule.kind) {
      case "dates":
        return valuesOf(FIELDS.day, [rule.span]);
      case "nearestWeekday":
        return nearestWeekday(rule.date);
      case "fromEnd":
        return rule.nearestWeekday ? nearestWeekday(length - rule.daysBefore) : [length - rule.daysBefore];
      case "weekdays":
        return rule.weekdays.flatMap(every);
      case "nthWeekday":
        return every(rule.weekday).slice(rule.nth - 1, rule.nth);
      case "lastWeekday":
        return every(rule.weekday)
          .reverse()
          .slice(rule.nth - 1, rule.nth);
    }
  }

  if (rules.length === 0) return all;
  const picked = new Set(rules.flatMap(pick));
  return all.filter((date) => picked.has(date));
}
