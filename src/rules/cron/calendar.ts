import { DAY, SECOND } from "../time/durations";
import { pickDates } from "./days";
import type { Expression } from "./expression";
import { FIELDS, valuesOf } from "./fields";

const FOUR_CENTURIES = 146_097 * DAY;

/** Date.UTC reads the years 0 to 99 as 1900 onwards, so it is asked about the same month one calendar cycle later. */
const startOfMonth = (year: number, month: number): number => Date.UTC(year + 400, month - 1) - FOUR_CENTURIES;

/** An expression's matches among clock readings, with no zone and so no daylight saving. */
export class Calendar {
  private readonly seconds: number[];
  private readonly minutes: number[];
  private readonly hours: number[];
  private readonly months: number[];
  /** A month's length and first weekday settle its dates, which leaves 28 shapes of month to work out. */
  private readonly datesByShape = new Map<number, number[]>();
  private readonly hasDates: boolean;

  constructor(private readonly expression: Expression) {
    this.seconds = valuesOf(FIELDS.second, expression.seconds);
    this.minutes = valuesOf(FIELDS.minute, expression.minutes);
    this.hours = valuesOf(FIELDS.hour, expression.hours);
    this.months = valuesOf(FIELDS.month, expression.months);
    this.hasDates = this.findsDateInAnyYear();
  }

  /** The first match at or after a reading. */
  firstFrom(wall: number): number | null {
    if (!this.hasDates) return null;
    const today = Math.floor(wall / DAY) * DAY;
    let day = this.firstDay(today);
    if (day === today) {
      const time = this.firstTime(Math.ceil((wall - today) / SECOND));
      if (time !== null) return today + time;
      day = this.firstDay(today + DAY);
    }
    return day === null ? null : day + this.firstTime(0)!;
  }

  private firstTime(secondOfDay: number): number | null {
    for (const hour of this.hours) {
      if ((hour + 1) * 3600 <= secondOfDay) continue;
      for (const minute of this.minutes) {
        const start = hour * 3600 + minute * 60;
        if (start + 60 <= secondOfDay) continue;
        const second = this.seconds.find((second) => start + second >= secondOfDay);
        if (second !== undefined) return (start + second) * SECOND;
      }
    }
    return null;
  }

  private firstDay(from: number): number | null {
    const today = new Date(from);
    const [thisYear, thisMonth] = [today.getUTCFullYear(), today.getUTCMonth() + 1];
    for (let year = thisYear; year <= FIELDS.year.max; year++) {
      if (!this.hasYear(year)) continue;
      for (const month of this.months) {
        if (year === thisYear && month < thisMonth) continue;
        const start = startOfMonth(year, month);
        const date = this.datesOf(year, month).find((date) => start + (date - 1) * DAY >= from);
        if (date !== undefined) return start + (date - 1) * DAY;
      }
    }
    return null;
  }

  private hasYear(year: number): boolean {
    const { years } = this.expression;
    return years?.some(({ from, to, step }) => year >= from && year <= to && (year - from) % step === 0) ?? true;
  }

  private datesOf(year: number, month: number): number[] {
    const start = startOfMonth(year, month);
    const length = (startOfMonth(year, month + 1) - start) / DAY;
    const firstWeekday = new Date(start).getUTCDay();
    const shape = length * 7 + firstWeekday;
    let dates = this.datesByShape.get(shape);
    if (!dates) {
      const allowed = pickDates(this.expression.onlyOn, length, firstWeekday);
      dates = pickDates(this.expression.days, length, firstWeekday).filter((date) => allowed.includes(date));
      this.datesByShape.set(shape, dates);
    }
    return dates;
  }

  /** Twenty-eight years in a row hold every shape of every month, which spares a hopeless search to the year 9999. */
  private findsDateInAnyYear(): boolean {
    for (let year = 2000; year < 2028; year++) {
      if (this.months.some((month) => this.datesOf(year, month).length > 0)) return true;
    }
    return false;
  }
}
