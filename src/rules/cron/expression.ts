import { quote } from "../input/refusal";
import type { CronDialect } from "../states/enums";
import { antJob } from "./dialects/antjob";
import { Expression, type Dialect } from "./dialects/dialect";
import { quartz } from "./dialects/quartz";
import { spring } from "./dialects/spring";
import { unix } from "./dialects/unix";
import { unnamed } from "./dialects/unnamed";
import { badCron } from "./fields";

export type { Expression };

const MAX_LENGTH = 1000;

const DIALECTS: Record<CronDialect, Dialect> = { UNIX: unix, QUARTZ: quartz, SPRING: spring, ANTJOB: antJob };
const dialectOf = (name: CronDialect | null | undefined): Dialect => (name ? DIALECTS[name] : unnamed);

function sourcesOf(cron: string): string[] {
  if (cron.length > MAX_LENGTH) {
    throw badCron(`is ${cron.length} characters long, over the limit of 1,000. Shorten it with ranges and steps.`);
  }
  const sources = cron
    .split(";")
    .map((source) => source.trim())
    .filter(Boolean);
  if (sources.length === 0) throw badCron(`is empty. Write an expression such as "0 9 * * MON-FRI".`);
  return sources;
}

/** Reads one expression, or several joined by `;`. */
export function parseExpressions(cron: string, dialect: CronDialect | null | undefined): Expression[] {
  return sourcesOf(cron).map((source) => dialectOf(dialect).read(source));
}

/** Refuses what still fires where it is stored, but is ambiguous or foreign to its dialect. */
export function checkNewCron(cron: string, dialect: CronDialect | null | undefined): void {
  for (const source of sourcesOf(cron)) {
    const [, inAws] = /^cron\s*\((.*)\)$/is.exec(source) ?? [];
    if (inAws !== undefined)
      throw badCron(
        `${quote(source)} is AWS's form. Write ${quote(`0 ${inAws.trim()}`)} and set cronDialect to QUARTZ.`,
      );
    dialectOf(dialect).checkNew?.(source);
  }
}
