import { checkCron } from "../../../rules/cron";
import { parseExpressions } from "../../../rules/cron/expression";
import { FIELDS, parseSpans, valuesOf, type Field } from "../../../rules/cron/fields";
import { dayRuleDifferences, itemDifferences, macroDifferences } from "./differences";

export interface Timing {
  cron: string;
  /** Days of the month that must match as well, which no expression can say. */
  onlyOnDays?: number[];
  notes: string[];
}

const IN_ORDER = [FIELDS.minute, FIELDS.hour, FIELDS.day, FIELDS.month, FIELDS.unixWeekday];
/** The hours in which some zone moves its clocks. */
const CHANGING_HOURS = [23, 0, 1, 2, 3];

const valuesIn = (field: Field, text: string) => valuesOf(field, parseSpans(field, text.toUpperCase()));

/** Whether a field has every value. One with a rule such as L or 5#2 has not. */
function covers(field: Field, text: string): boolean {
  try {
    return valuesIn(field, text).length === field.cycle;
  } catch {
    return false;
  }
}

/** Rewrites the items that cron takes and Tickgate does not. */
function plainField(field: Field, text: string, notes: string[]): string {
  const items = text.split(",").map((item) => {
    const [, range, step] = /^([^/]*)(?:\/(\d+))?$/.exec(item) ?? [];
    if (range === undefined) return item;
    const first = /^\w+/.exec(range)?.[0] ?? String(field.min);
    if (Number(step) > field.cycle!) {
      notes.push(`${item} has a step larger than its field, so cron matches just ${first}, and so does this.`);
      return first;
    }
    if (!range.includes("~")) return item;
    const fixed = step === undefined ? first : `${first}-${range.split("~")[1] || field.max}/${step}`;
    notes.push(`${item} lets cronie pick at random, and is ${fixed} here. The other crons refuse or misread it.`);
    return fixed;
  });
  return items.join(",");
}

/** An expression that fires when cron would. Throws a refusal if cron's own cannot be read. */
export function translateTiming(written: string): Timing {
  const notes: string[] = [];
  if (written.startsWith("@")) {
    parseExpressions(written, null);
    return { cron: written.toLowerCase(), notes: macroDifferences(written) };
  }
  const fields = written.split(" ").map((text, at) => plainField(IN_ORDER[at]!, text, notes));
  parseExpressions(fields.join(" "), "UNIX");
  const [minute, hour, day, month, weekday] = fields.map((text) => text.replace("?", "*")) as [string, ...string[]];
  const starred = (at: number) => written.split(" ")[at]!.startsWith("*");
  const times = [minute, hour!];
  // What `plainField` has rewritten has its note already.
  for (const [at, field] of IN_ORDER.entries()) {
    const items = written.split(" ")[at]!.split(",");
    notes.push(...fields[at]!.split(",").flatMap((item) => (items.includes(item) ? itemDifferences(field, item) : [])));
  }
  const dayField = (at: number, text: string) => ({ text: written.split(" ")[at]!, full: covers(IN_ORDER[at]!, text) });
  notes.push(...dayRuleDifferences(dayField(2, day!), dayField(4, weekday!)));

  // When the clocks change, cron takes all that has no * for a fixed time, and Tickgate only lists of numbers.
  const hours = valuesIn(FIELDS.hour, hour!);
  if (!starred(0) && !starred(1) && hours.some((one) => CHANGING_HOURS.includes(one)))
    times.splice(0, 2, valuesIn(FIELDS.minute, minute).join(), hours.join());

  // A day field that begins with * makes cron ask for both to match. Otherwise either will do, as in Tickgate.
  if (day === "*" || weekday === "*" || !(starred(2) || starred(4)))
    return { cron: [...times, day, month, weekday].join(" "), notes };
  const days = valuesIn(FIELDS.day, day!);
  if (valuesIn(FIELDS.unixWeekday, weekday!).length === 7)
    return { cron: [...times, day, month, "*"].join(" "), notes };
  const cron = [...times, "*", month, weekday].join(" ");
  if (days.length === 31) return { cron, notes };
  notes.push("cron asks for both the day and the weekday here, so the command begins with a test of the day.");
  return { cron, onlyOnDays: days, notes };
}

/** A date such as 31 February is a common way to switch a line off. */
export function canFire(cron: string, timezone: string): boolean {
  try {
    checkCron({ cron, timezone });
    return true;
  } catch {
    return false;
  }
}
