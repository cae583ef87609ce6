import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DateTime } from "luxon";
import { checkCron, describeCron, parseCron } from "../../src/rules/cron";
import type { CronDialect } from "../../src/rules/states/enums";
import { checkTemplates, fillTemplates } from "../../src/rules/time/templates";

/** The cells of the table under a heading, without its header or backticks. */
function table(page: string, heading: string): string[][] {
  const sections = readFileSync(join(__dirname, "../../docs", page), "utf8").split(/^## /m);
  const lines = sections.find((section) => section.startsWith(heading))!.split("\n");
  const rows = lines.filter((line) => line.startsWith("|")).slice(2);
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll("`", "")),
  );
}

const print = (time: number | null, format: string, zone = "UTC") =>
  time === null ? "none" : DateTime.fromMillis(time, { zone, locale: "en-US" }).toFormat(format);

describe("docs/cron.md", () => {
  const newYear = Date.UTC(2027, 0);

  it.each(table("cron.md", "Syntax"))("has the right times for %s", (cron, _, ...times) => {
    const { next } = parseCron({ cron, timezone: "UTC" });
    const first = next(newYear)!;
    expect([first, next(first)].map((time) => print(time, "yyyy-MM-dd HH:mm:ss"))).toEqual(times);
  });

  it.each(table("cron.md", "Examples by dialect"))("has the right times for %s in %s", (cron, dialect, ...times) => {
    const spec = { cron, timezone: "UTC", cronDialect: dialect === "none" ? null : (dialect as CronDialect) };
    if (times[0] === "refused") return expect(() => checkCron(spec)).toThrow(/^cron: /);
    checkCron(spec);
    const { next } = parseCron(spec);
    const first = next(newYear)!;
    expect([first, next(first)].map((time) => print(time, "ccc d LLL HH:mm"))).toEqual(times);
  });

  it.each(table("cron.md", "Daylight saving"))("has the right times for %s on %s", (cron, day, expected) => {
    const zone = "Europe/Paris";
    const { next } = parseCron({ cron, timezone: zone });
    const midnight = DateTime.fromISO(day, { zone });
    const times = [];
    for (let time = next(+midnight)!; time <= +midnight.endOf("day"); time = next(time)!) {
      times.push(print(time, "HH:mmZZ", zone));
    }
    expect(times.join(", ")).toBe(expected);
  });

  it.each(table("cron.md", "Descriptions"))("has the right words for %s in %s", (cron, locale, words) => {
    expect(describeCron({ cron, timezone: "UTC" }, locale)).toBe(words);
  });
});

describe("docs/templates.md", () => {
  const window = { start: Date.parse("2027-03-31T09:05+08:00"), end: Date.parse("2027-03-31T10:05+08:00") };

  it.each(table("templates.md", "Examples"))("has the right text for %s", (template, text) => {
    checkTemplates("payload", template);
    expect(fillTemplates(template, window, "Asia/Shanghai")).toBe(text);
  });

  it.each(table("templates.md", "Text that stays"))("is right that %s stays as typed", (text) => {
    checkTemplates("payload", text);
    expect(fillTemplates(text, window, "Asia/Shanghai")).toBe(text);
  });

  it.each(table("templates.md", "Formats"))("lists %s as tokens that exist", (tokens) => {
    expect(() => checkTemplates("payload", `{dt:${tokens}}`)).not.toThrow();
  });

  it.each(table("templates.md", "Mistakes"))("mends %s as %s", (mistake, mend) => {
    expect(() => checkTemplates("payload", mistake)).toThrow("cannot be read");
    expect(() => checkTemplates("payload", mend)).not.toThrow();
  });
});
