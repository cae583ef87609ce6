import { DateTime } from "luxon";
import type { CronDialect } from "../../rules/states/enums";
import { isoTime } from "../../rules/values/text";
import { checkTimezone } from "../../rules/time/zone";
import { print } from "../text/terminal";
import { printJson } from "./output";
import { type Flags, Session } from "../api/session";
import { readTime, showTime } from "./times";

export interface CronFlags extends Flags {
  timezone: string;
  dialect?: CronDialect;
  count: number;
  from?: string;
  locale?: string;
}

interface PreviewInput extends Pick<CronFlags, "timezone" | "count" | "from" | "locale"> {
  cron: string;
  cronDialect?: CronDialect;
}

interface Preview {
  description: string;
  times: string[];
}

const PREVIEW = `query ($cron: String!, $cronDialect: CronDialect, $timezone: String, $count: Int, $from: DateTime,
  $locale: String) {
  previewCron(cron: $cron, cronDialect: $cronDialect, timezone: $timezone, count: $count, from: $from, locale: $locale) {
    description times } }`;

/** The gateway's own rules, for someone who has yet to start one. */
async function previewHere(input: PreviewInput): Promise<Preview> {
  const { checkNewCron, describeCron, parseCron } = await import("../../rules/cron/index.js");
  checkNewCron(input.cron, input.cronDialect);
  const parsed = parseCron(input);
  const times: string[] = [];
  let time: number | null = input.from === undefined ? Date.now() : Date.parse(input.from);
  while (times.length < input.count && (time = parsed.next(time)) !== null) times.push(isoTime(time));
  return { description: describeCron(input, input.locale), times };
}

export async function cron([expression, ...extra]: string[], flags: CronFlags): Promise<void> {
  if (extra.length > 0) throw new Error('Put the whole expression in quotes, as in: tickgate cron "*/5 * * * *"');
  const timezone = checkTimezone("--timezone", flags.timezone);
  const from = flags.from === undefined ? undefined : readTime("--from", flags.from, timezone);
  const { count, locale, dialect: cronDialect } = flags;
  const input = { cron: expression!, cronDialect, timezone, count, from, locale };
  const preview = await (flags.url?.trim() ? new Session(flags).query<Preview>(PREVIEW, input) : previewHere(input));

  if (flags.json) printJson(preview);
  else {
    const weekday = (time: string) => DateTime.fromISO(time, { zone: timezone, locale: "en-US" }).weekdayShort;
    const times = preview.times.map((time) => `${weekday(time)} ${showTime(time, timezone)}`);
    print([`${preview.description} (${timezone})`, ...times].join("\n"));
  }
  if (preview.times.length === 0) throw new Error("The expression has no next time.");
}
