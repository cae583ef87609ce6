const DAY_SECONDS = 86_400;

/** Checks an option that is given in seconds, and returns it in milliseconds. */
export function milliseconds(field: string, seconds: number, least = 0.001, most = DAY_SECONDS): number {
  if (typeof seconds === "number" && seconds >= least && seconds <= most) return seconds * 1000;
  throw new TypeError(`${field}: is ${String(seconds)}, but must be a number from ${least} to ${most}.`);
}
