import { useState } from "react";
import { plural } from "./format";
import { Card } from "./layout";

export interface Days {
  weekend: readonly string[];
  holidays: readonly string[];
  workdays: readonly string[];
}

interface Props {
  title: string;
  calendar: Days;
  /** The zone in which the slots fall on their days. */
  timezone?: string;
  slots?: readonly string[];
  /** The days on which the schedule does not run, whatever the calendar says. */
  excluded?: readonly string[];
  /** More slots follow the last. */
  cutOff?: boolean;
}

export const WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"] as const;
const DAY_MS = 86_400_000;
const MONTH = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric", timeZone: "UTC" });

const lists = (entries: readonly string[], day: string) =>
  entries.some((one) => one.slice(0, 10) <= day && day <= one.slice(-10));

function kindOf({ weekend, holidays, workdays }: Days, day: string, weekday: string) {
  if (lists(workdays, day)) return "Workday";
  return lists(holidays, day) ? "Holiday" : weekend.includes(weekday) ? "Closed" : null;
}

/** A month of a calendar's open and closed days, with the coming slots of a schedule on it. */
export function MonthGrid({ title, calendar, timezone: timeZone, slots = [], excluded = [], cutOff }: Props) {
  // Swedish dates and times read as 2027-03-01 and 08:00.
  const wallOf = (time: string | number) =>
    new Date(time).toLocaleString("sv", { timeZone }).split(" ") as [string, string];
  const [start] = useState(() => new Date(wallOf(slots[0] ?? Date.now())[0]));
  const [months, setMonths] = useState(0);
  const first = new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + months));
  const length = new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)).getUTCDate();
  const before = (first.getUTCDay() + 6) % 7;
  const walls = slots.map(wallOf);
  const lastKnown = cutOff ? walls.at(-1)?.[0] : undefined;

  function cell(weekday: string, date: number) {
    if (date < 1 || date > length) return <td key={weekday} />;
    const day = new Date(first.getTime() + (date - 1) * DAY_MS).toISOString().slice(0, 10);
    const kind = lists(excluded, day) ? "Excluded" : kindOf(calendar, day, weekday);
    const times = walls.filter(([on]) => on === day);
    return (
      <td key={weekday} data-day={day} data-closed={kind !== null && kind !== "Workday"}>
        <strong>{date}</strong> {kind && <span className={kind === "Closed" ? "unseen" : undefined}>{kind}</span>}{" "}
        {times[0] && (
          <mark>
            {times.length > 1
              ? `${plural(times.length, "slot")}${day === lastKnown ? " or more" : ""}`
              : times[0][1].slice(0, 5)}
          </mark>
        )}
      </td>
    );
  }
  const turn = (label: string, by: number) => (
    <button className="button" onClick={() => setMonths(months + by)}>
      {label}
    </button>
  );
  return (
    <Card
      title={title}
      aside={
        <>
          {turn("Earlier", -1)} {turn("Later", 1)}
        </>
      }
    >
      <table className="month">
        <caption aria-live="polite">{MONTH.format(first)}</caption>
        <thead>
          <tr>
            {WEEKDAYS.map((weekday) => (
              <th key={weekday}>{weekday[0] + weekday.slice(1).toLowerCase()}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Array.from({ length: Math.ceil((before + length) / 7) }, (_, week) => (
            <tr key={week}>{WEEKDAYS.map((weekday, at) => cell(weekday, 7 * week + at + 1 - before))}</tr>
          ))}
        </tbody>
      </table>
      <p className="footnote">
        Shaded days are closed{excluded.length > 0 && ", or excluded by the schedule"}.
        {timeZone && ` Coming slots are in ${timeZone}.`}
        {lastKnown &&
          lastKnown.slice(0, 7) <= first.toISOString().slice(0, 7) &&
          ` Only the next ${slots.length} are shown, which reach into ${lastKnown}.`}
      </p>
    </Card>
  );
}
