import { DateTime } from "luxon";

/** Luxon would take +25:99 as it stands. */
const IMPOSSIBLE_OFFSET = /T.*[+-](2[4-9]|[3-9]\d|\d\d:?[6-9])/i;

/** The instant of ISO text, or null if it has none. Without an offset it is read in the zone. */
export function parseIsoTime(iso: string, zone: string): number | null {
  const time = DateTime.fromISO(iso, { zone, setZone: true });
  if (!time.isValid || IMPOSSIBLE_OFFSET.test(iso)) return null;
  // Of a time that the clocks show twice, Luxon picks the pass that has today's offset. Cron picks the first.
  return Math.min(...time.getPossibleOffsets().map((pass) => pass.toMillis()));
}
