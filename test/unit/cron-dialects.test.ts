import { readFileSync } from "node:fs";
import { join } from "node:path";
import cronstrue from "cronstrue/i18n";
import { checkCron, describeCron, parseCron, type CronSpec } from "../../src/rules/cron";
import type { CronDialect } from "../../src/rules/states/enums";

const spec = (cron: string, cronDialect: CronDialect | null) => ({ cron, cronDialect, timezone: "UTC" });

function recorded(name: string): any[] {
  const lines = readFileSync(join(__dirname, `../fixtures/cron/${name}.jsonl`), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

function nextThree(cronSpec: CronSpec, from: string): string[] {
  const times = [];
  let time: number | null = Date.parse(from);
  while (times.length < 3 && (time = parseCron(cronSpec).next(time)) !== null) {
    times.push(new Date(time).toISOString().replace(".000", ""));
  }
  return times;
}

function answerTo(cronSpec: CronSpec, from: string): string[] | null {
  try {
    checkCron(cronSpec);
  } catch (error: any) {
    if (error.field === "cron") return null;
    throw error;
  }
  const times = nextThree(cronSpec, from);
  return times.length > 0 ? times : null;
}

/**
 * Each line is a random expression, a time, and the next three times that the scheduler's own class gave in UTC. Null
 * means that it refused the expression or found no time. They are from Quartz at bb2505aa, Spring Framework at
 * 91eb4264 and NewLifeX/X at 7a81930c. Left out are those on which Tickgate differs: the ones that docs/cron.md names,
 * and odd spellings that only one side takes, such as a lower-case L in Spring.
 */
it.each(["QUARTZ", "SPRING", "ANTJOB"] as const)("%s agrees with the scheduler that it is named for", (dialect) => {
  const cases = recorded(dialect.toLowerCase());
  expect(cases).toHaveLength(300);
  expect(cases.map(([cron, from]) => [cron, from, answerTo(spec(cron, dialect), from)])).toEqual(cases);
});

/** Each line is a random expression that version 0.1.0 accepted, with the next three times that it gave. */
it("keeps the times of every stored expression, and lets it stay", () => {
  const cases = recorded("released");
  const refusedAsNew = cases.filter(([cron, cronDialect, timezone, from, times]) => {
    const stored = { cron, cronDialect, timezone };
    checkCron(stored, stored);
    expect([cron, nextThree(stored, from)]).toEqual([cron, times]);
    return answerTo(stored, from) === null;
  });
  expect(refusedAsNew.length).toBeGreaterThan(20);
});

it.each([
  ["0 2 * * ? *", null, 'write "0 0 2 * * ? *" and set cronDialect to QUARTZ'],
  ["cron(0 12 * * ? *)", null, 'Write "0 0 12 * * ? *" and set cronDialect to QUARTZ'],
  ["cron(15 10 ? * 6L 2027)", "QUARTZ", 'Write "0 15 10 ? * 6L 2027" and set cronDialect to QUARTZ'],
  ["0/15 * ? * * *", null, "with minutes in AWS"],
  ["0 18 ? * MON-FRI *", null, "with minutes in AWS"],
  ["@daily; 0 8 1 * ? *", null, '"0 8 1 * ? *" is ambiguous'],
  ["0 2 * * ? *", "QUARTZ", "Quartz takes ? only as the whole of the day or the weekday"],
  ["0 0 0 1-7 * MON", "QUARTZ", "needs ? as either its day or its weekday"],
  ["0 0 0 * * *", "QUARTZ", "needs ? as either its day or its weekday"],
  ["0 9 * * ?", "QUARTZ", "QUARTZ takes 6"],
  ["@daily", "QUARTZ", "QUARTZ takes 6"],
  ["0 0 9 ? * MON/2", "QUARTZ", "ignores a step after a name"],
  ["0 0 9 ? * 2#1,4", "QUARTZ", "has L or # in a list"],
  ["0 9 * * MON", "SPRING", "SPRING takes 6"],
  ["0 0 22-2 * * *", "SPRING", "cannot wrap"],
  ["0 0 0 1-7 * MON#2", "SPRING", "no day of its months matches both"],
  ["0 0 2 * * MON", "ANTJOB", "ANTJOB takes *, ?, a number"],
  ["0 0 2 * * 7", "ANTJOB", "In AntJob that never matches"],
  ["0 0 2 * * 1-5/2", "ANTJOB", "ignores a step after a range"],
  ["0 0 2 * * 1#1,1#3", "ANTJOB", "one rule for each weekday"],
  ["0 0 2 * * * 2030", "ANTJOB", "AntJob ignores it"],
] as const)("refuses %j in dialect %s, and says why", (cron, dialect, cause) => {
  expect(() => checkCron(spec(cron, dialect))).toThrow(cause);
});

it.each([
  ["0 0 0 1-7 * MON", "SPRING", "At 00:00, between day 1 and 7 of the month, only on Monday"],
  ["0 0 2", "ANTJOB", "At 02:00"],
  ["0/30 * * *", "ANTJOB", "Every 30 seconds"],
  ["0 0 2 * * 5#L1", "ANTJOB", "At 02:00, on the last Friday of the month"],
  ["0 0 2 * * 5#L2", "ANTJOB", "At 02:00, only on Friday (7-13 days before the last day of the month)"],
] as const)("words %s in dialect %s", (cron, dialect, words) => {
  expect(describeCron(spec(cron, dialect))).toBe(words);
});

it.each(["SPRING", "ANTJOB"] as const)("has words in every locale for expressions in %s", (dialect) => {
  const locales = Object.keys(cronstrue.locales);
  const valid = recorded(dialect.toLowerCase()).filter(([, , times]) => times !== null);
  for (const [at, [cron]] of valid.entries()) {
    expect(describeCron(spec(cron, dialect), locales[at % locales.length])).not.toMatch(/^$|undefined|null|NaN|%s/);
  }
});
