// What Debian's cron, cronie and the crond of BusyBox read differently. A crontab does not say which of them ran it.
import { FIELDS, type Field, parseValue } from "../../../rules/cron/fields";

const MACROS = /^@(reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
/** Debian's cron keeps a command, with its standard input, in 1,000 bytes. */
const LONGEST_COMMAND = 998;

/** A note begins with that name when Debian's cron and cronie both agree with Tickgate. */
export const isOnlyAboutBusyBox = (note: string): boolean => note.startsWith("BusyBox ");

const foreign = (text: string) => `${text} is read here, but Debian's cron, cronie and BusyBox refuse or misread it.`;

/** Each of these returns the notes that there are to give. */
export const macroDifferences = (macro: string): string[] => (MACROS.test(macro) ? [] : [foreign(macro)]);

/** For one item of a field's list, such as `1-5/2`, that Tickgate can read. */
export function itemDifferences(field: Field, item: string): string[] {
  const [plain, first, last, step] = /^(?:\*|(\d+|[a-z]{3})(?:-(\d+|[a-z]{3}))?)(?:\/(\d+))?$/i.exec(item) ?? [];
  if (!plain) return [foreign(item)];
  if (first === undefined) {
    const fromZero = field === FIELDS.day && Number(step) > 1;
    return fromZero ? [`BusyBox counts the days of ${item} from 0. Here they count from 1.`] : [];
  }
  const [from, to] = [parseValue(field, first.toUpperCase()), parseValue(field, (last ?? first).toUpperCase())];
  const isWeekday = field === FIELDS.unixWeekday;
  if (last === undefined && step !== undefined)
    return [
      `${item} repeats from ${first} on here. Debian's cron and cronie refuse it, and BusyBox matches just ${first}.`,
    ];
  if (to < from && isWeekday && to === 0 && step === undefined)
    return [`${item} runs up to Sunday here, as in cronie and BusyBox. In Debian's cron it matches no day.`];
  if (to < from)
    return [
      `${item} wraps around here, as in BusyBox. Debian's cron and cronie do not wrap, so it may never have matched.`,
    ];
  return isWeekday && to === 7 ? [`BusyBox has no weekday 7, and misreads ${item}. Here 7 is Sunday.`] : [];
}

export interface DayField {
  text: string;
  /** Whether it covers every value. */
  full: boolean;
}

/** BusyBox looks at which days a field covers, and the others at whether it begins with *. */
export function dayRuleDifferences(day: DayField, weekday: DayField): string[] {
  // BusyBox has a day 0, which 1-31 leaves out.
  const anyDay = day.text.split(",").some((item) => item === "*" || item === "*/1");
  if (day.text.startsWith("*") || weekday.text.startsWith("*"))
    return anyDay || weekday.full
      ? []
      : ["BusyBox runs this when either the day or the weekday matches. Here both must."];
  const decides = weekday.full ? !day.full && "day" : anyDay && "weekday";
  return decides
    ? [`BusyBox goes by the ${decides} alone. Here either day field will do, so this runs every day.`]
    : [];
}

/** A # in quotes or inside a word, where the shell sees no comment. */
const hasPlainHash = (command: string) =>
  /\S#/.test(
    command.replace(/'[^']*'|"[^"]*"/g, (quoted) => (quoted.includes("#") ? "x#" : "x")).replace(/\s#.*/s, ""),
  );

/** `text` is all that follows the times and the user, and `command` the part of it that the shell gets. */
export function commandDifferences(timing: string, text: string, command: string): string[] {
  const differences: [applies: boolean, note: string][] = [
    [
      command.includes("\\\\"),
      "\\\\ stays two backslashes here, as in cronie and BusyBox. Debian's cron makes it one.",
    ],
    [text.includes("%"), "BusyBox leaves % and \\% as typed. Here % begins standard input, and \\% is a percent sign."],
    [!timing.startsWith("@") && hasPlainHash(command), "BusyBox cuts the line at #. Here it is part of the command."],
    [text.endsWith("\\"), "BusyBox joins the next line to one that ends in a backslash. Here they stay apart."],
    [
      /^-[nq]\s/.test(text),
      "the options before the command are dropped. Debian's cron and BusyBox pass them to the shell.",
    ],
    [Buffer.byteLength(text) > LONGEST_COMMAND, `Debian's cron refuses a command of over ${LONGEST_COMMAND} bytes.`],
  ];
  return differences.flatMap(([applies, note]) => (applies ? note : []));
}

/** `written` is the value with any quotes. */
export function variableDifferences(name: string, written: string): string[] {
  if (name === "CRON_TZ")
    return ["CRON_TZ moves the times below it here, as in cronie. Debian's cron and BusyBox keep the machine's zone."];
  if (name === "LOGNAME") return ["LOGNAME is set here, but cron puts the user's own name in its place."];
  if (name === "USER") return ["USER is set here, as in Debian's cron. cronie puts the user's own name in its place."];
  if (written === "") return [`${name} is set to nothing here, as in cronie. Debian's cron refuses it without quotes.`];
  const wellQuoted = /^("[^"]*"|'[^']*'|[^"'].*)$/s.test(written);
  return wellQuoted
    ? []
    : [`${name} has a quote that does not end with its value, which Debian's cron and cronie refuse.`];
}

export const LEADING_DASH =
  "the dash in front only stops cronie from logging the line. The other crons cannot read it.";
export const IGNORED_VARIABLES =
  "BusyBox 1.35 reads only SHELL and MAILTO. Here every variable reaches the commands below it.";
export const NO_LAST_NEWLINE =
  "the last line has no line end, and is read here. cronie skips that line, and Debian's cron the whole file.";
