import { LRUCache } from "lru-cache";
import { DAY, SECOND, toMilliseconds } from "./durations";
import { badInput, quote } from "../input/refusal";

// A "wall" time is what a zone's clocks read, counted as if that reading were UTC: the instant plus the offset.

/** A zone's changes of offset lie about a week apart or more, so a block holds one at most. */
const BLOCK = 4 * DAY;

interface Block {
  before: number;
  /** Infinity when the offset holds for the whole block. */
  changeAt: number;
  after: number;
}

/** Intl takes microseconds for each answer, so it is asked once for a block of days. */
class Offsets {
  private readonly blocks = new Map<number, Block>();
  private readonly format: Intl.DateTimeFormat;

  constructor(zone: string) {
    this.format = new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset", year: "numeric" });
  }

  block(index: number): Block {
    let block = this.blocks.get(index);
    if (!block) {
      if (this.blocks.size >= 2000) this.blocks.clear();
      this.blocks.set(index, (block = this.survey(index * BLOCK)));
    }
    return block;
  }

  private survey(start: number): Block {
    let [low, high] = [start, start + BLOCK];
    const [before, after] = [this.ask(low), this.ask(high)];
    if (before === after) return { before, changeAt: Infinity, after };
    while (high - low > SECOND) {
      const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
      if (this.ask(middle) === before) low = middle;
      else high = middle;
    }
    return { before, changeAt: high, after };
  }

  private ask(at: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+\-−])(\d+):(\d+)(?::(\d+))?/.exec(this.format.format(at)) ?? [];
    const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * SECOND;
    return sign === "+" ? size : 0 - size;
  }
}

const offsetsByZone = new LRUCache<string, Offsets>({ max: 600, memoMethod: (zone) => new Offsets(zone) });
const offsetsOf = (zone: string): Offsets => offsetsByZone.get(zone) ?? offsetsByZone.memo(zone);

/** How far the zone's clocks are ahead of UTC at an instant. */
export function offsetAt(at: number, zone: string): number {
  if (zone === "UTC") return 0;
  const { before, changeAt, after } = offsetsOf(zone).block(Math.floor(at / BLOCK));
  return at < changeAt ? before : after;
}

/** The first instant in `(after, until]` at which the zone's clocks are moved. It is meant for spans of days. */
export function nextClockChange(after: number, until: number, zone: string): number | null {
  if (zone === "UTC") return null;
  const offsets = offsetsOf(zone);
  for (let index = Math.floor(after / BLOCK); index * BLOCK < until; index++) {
    const { changeAt } = offsets.block(index);
    if (changeAt > after && changeAt <= until) return changeAt;
  }
  return null;
}

export const toWall = (at: number, zone: string): number => at + offsetAt(at, zone);

/** When the zone's clocks first reach a reading: the first pass of a repeated one, the gap's end for a skipped one. */
export function fromWall(wall: number, zone: string): number {
  const early = wall - offsetAt(wall - DAY, zone);
  const change = nextClockChange(wall - DAY, early, zone);
  return change === null ? early : Math.max(change, wall - offsetAt(change, zone));
}

/** Aligns down to the step on the zone's clocks, counting from 1970-01-01 00:00, so a day gives local midnight. */
export function alignDown(at: number, stepSeconds: number, zone: string): number {
  const step = toMilliseconds(stepSeconds);
  const offset = offsetAt(at, zone);
  const wall = Math.floor((at + offset) / step) * step;
  // A short step stays in its own pass of a repeated hour, while a day begins at its first midnight.
  return step < DAY && offsetAt(wall - offset, zone) === offset ? wall - offset : fromWall(wall, zone);
}

/** Intl takes other three-letter names too, but reads BST as Dhaka and EST as a zone without summer time. */
const CLEAR_ABBREVIATIONS = ["UTC", "UCT", "GMT", "CET", "EET", "MET", "WET", "PRC", "ROC", "ROK"];

const IRREGULAR_WORDS = new Map(
  [
    ...CLEAR_ABBREVIATIONS,
    ...["US", "GB", "NZ", "SU", "IN", "ACT", "LHI", "NSW", "CHAT"],
    ...["BajaNorte", "BajaSur", "ComodRivadavia", "DeNoronha", "EasterIsland"],
  ].map((word) => [word.toLowerCase(), word]),
);

/** Intl spells only the name that it prefers, which for Asia/Kolkata is Asia/Calcutta, so the others are cased here. */
function spellAlias(lowerCase: string): string {
  return lowerCase.replace(/[a-z\d]+/g, (word) => {
    if (/\d/.test(word)) return word.toUpperCase();
    return IRREGULAR_WORDS.get(word) ?? word.charAt(0).toUpperCase() + word.slice(1);
  });
}

function preferredName(zone: string): string | null {
  // Only newer versions of Node take an offset such as +08:00, and gateways that share a database have to agree.
  if (!/^[a-z][\w/+-]{1,63}$/i.test(zone)) return null;
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: zone }).resolvedOptions().timeZone;
  } catch {
    return null;
  }
}

/** Holds real zones only, so it cannot outgrow the time zone database. */
const spellings = new Map<string, string>();

/** Refuses anything but an IANA zone, and returns its name in the proper letter case. */
export function checkTimezone(field: string, zone: string): string {
  const name = zone.trim().toLowerCase();
  const known = spellings.get(name);
  if (known !== undefined) return known;

  const fix = `Use an IANA name such as "America/Chicago", "Asia/Shanghai" or "UTC".`;
  const preferred = preferredName(name);
  if (preferred === null) throw badInput(field, `${quote(zone)} is not a known time zone. ${fix}`);
  if (/^[a-z]{3}$/.test(name) && !CLEAR_ABBREVIATIONS.includes(name.toUpperCase())) {
    throw badInput(field, `${quote(zone)} is an abbreviation that can mean more than one time zone. ${fix}`);
  }
  const spelling = preferred.toLowerCase() === name ? preferred : spellAlias(name);
  spellings.set(name, spelling);
  return spelling;
}
