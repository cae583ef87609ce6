const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d+(?:\.\d+)?) *(ms|[dhms]) */gi;
/** In a template M means months, so it is no minute when it stands alone or before days or hours. */
const MONTHS = /^[\d. ]+M$|M[\d. ]+[dDhH]/;

/** Seconds, or undefined if it is no duration. */
export function parseDuration(text: string): number | undefined {
  // The API takes any fraction of a second, and an export must bring it back unrounded.
  if (/^0$|^\d+(\.\d+)?s$/.test(text)) return parseFloat(text);
  if (text === "" || text.replace(PART, "") !== "" || MONTHS.test(text)) return undefined;
  const parts = [...text.matchAll(PART)].map(
    ([, count, unit]) => Number(count) * UNIT_MS[unit!.toLowerCase() as keyof typeof UNIT_MS],
  );
  return Math.round(parts.reduce((sum, part) => sum + part)) / 1000;
}

/** In the largest unit that gives a whole number. */
export function formatDuration(seconds: number): string {
  const unit = (["d", "h", "m"] as const).find((one) => seconds > 0 && seconds % (UNIT_MS[one] / 1000) === 0) ?? "s";
  const count = seconds / (UNIT_MS[unit] / 1000);
  // The first use of a locale takes longer than reading a file does.
  if (Number.isSafeInteger(count) && count > 0) return `${count}${unit}`;
  return `${count.toLocaleString("en", { useGrouping: false, maximumSignificantDigits: 21 })}${unit}`;
}
