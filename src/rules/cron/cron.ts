import { LRUCache } from "lru-cache";
import type { CronDialect } from "../states/enums";
import { quote } from "../input/refusal";
import { checkTimezone } from "../time/zone";
import { Calendar } from "./calendar";
import { nextElapsedTime, nextFixedTime } from "./daylight-saving";
import { checkNewCron, parseExpressions, type Expression } from "./expression";
import { badCron } from "./fields";

export interface CronSpec {
  cron: string;
  cronDialect?: CronDialect | null;
  timezone: string;
}

export interface StoredCron {
  cron: string | null;
  cronDialect: CronDialect | null;
}

export interface Cron {
  /** The first time strictly after this one, or null when there is none before the year 10000. */
  next(after: number): number | null;
}

const START_OF_TIME = Date.parse("0001-01-01T00:00:00Z");
const END_OF_TIME = Date.UTC(10_000, 0);

/** Late enough that a zone's lasting rule for daylight saving applies, and none of its history. */
const UNDER_LASTING_RULES = Date.UTC(2100, 0);

function compile(expression: Expression, zone: string): Cron {
  const calendar = new Calendar(expression);
  const search = expression.fixedTime ? nextFixedTime : nextElapsedTime;
  // Schedules that share an expression ask in a row, and one answer holds for every moment up to itself.
  let asked = Infinity;
  let answer = Infinity;
  return {
    next(after) {
      if (!(after < END_OF_TIME)) return null;
      if (after < asked || after >= answer) {
        answer = search(calendar, Math.max(Math.floor(after), START_OF_TIME), zone) ?? Infinity;
        asked = after;
      }
      return answer < END_OF_TIME ? answer : null;
    },
  };
}

function earliestOf(crons: Cron[]): Cron {
  if (crons.length === 1) return crons[0]!;
  return {
    next(after) {
      const earliest = Math.min(...crons.map((cron) => cron.next(after) ?? Infinity));
      return earliest === Infinity ? null : earliest;
    },
  };
}

/** Sized by the length of the text, which is what a long `;` list costs in memory. */
const parsed = new LRUCache<string, Cron>({ maxSize: 500_000, sizeCalculation: (_, key) => key.length });

/** Those that have been seen to fire. */
const sound = new LRUCache<string, true>({ maxSize: 500_000, sizeCalculation: (_, key) => key.length });

const keyOf = ({ cron, cronDialect, timezone }: CronSpec) =>
  `${cronDialect ?? ""}|${timezone.length}|${timezone}${cron}`;

export function parseCron({ cron, cronDialect, timezone }: CronSpec): Cron {
  const key = keyOf({ cron, cronDialect, timezone });
  let result = parsed.get(key);
  if (!result) {
    const zone = checkTimezone("timezone", timezone);
    result = earliestOf(parseExpressions(cron, cronDialect).map((expression) => compile(expression, zone)));
    parsed.set(key, result);
  }
  return result;
}

/**
 * Refuses an expression that is malformed or can never fire. One whose years have passed is accepted. `stored` is what
 * the job or schedule has now, which it may keep even if it would be refused as a new one.
 */
export function checkCron({ cron, cronDialect = null, timezone }: CronSpec, stored?: StoredCron): void {
  const zone = checkTimezone("timezone", timezone);
  if (cron.trim() !== stored?.cron?.trim() || cronDialect !== stored.cronDialect) checkNewCron(cron, cronDialect);
  const key = keyOf({ cron, cronDialect, timezone });
  if (sound.has(key)) return;
  for (const expression of parseExpressions(cron, cronDialect)) {
    const since = expression.years ? START_OF_TIME : UNDER_LASTING_RULES;
    if (compile(expression, zone).next(since) !== null) continue;
    const noDay =
      expression.days.length > 0 && expression.onlyOn.length > 0
        ? "no day of its months matches both its day and its weekday. Change one of them"
        : "its months have no such day. Change the day or the month, or use L for a month's last day";
    const cause =
      compile(expression, "UTC").next(since) === null
        ? noDay
        : `the clocks in ${zone} skip all of its times. Choose another hour, or a fixed time`;
    throw badCron(`${quote(expression.source)} can never fire: ${cause}.`);
  }
  sound.set(key, true);
}
