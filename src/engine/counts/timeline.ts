import { sumTimeline, type TimelineSums } from "../../database/queries/counts";
import type { Reader } from "../../database/session";
import { checkOrder, checkPositive } from "../../rules/input/checks";
import { overLimit } from "../../rules/input/refusal";
import { LIMITS } from "../../rules/limits/limits";
import { HOUR, MINUTE, SECOND } from "../../rules/time/durations";
import { groupBy } from "../../rules/values/lists";
import { safeSum } from "./tallies";

export interface Bucket {
  start: number;
  succeeded: number;
  failed: number;
  items: number;
  meanSeconds: number | null;
}

/** Sums the coarsest cells that fit the buckets. `from` is rounded down to the second, or to the minute if buckets are whole minutes. */
export async function readTimeline(
  reader: Reader,
  jobIds: number[] | null,
  from: number,
  to: number,
  bucketSeconds: number,
): Promise<Bucket[]> {
  checkOrder("from", from, "to", to);
  const width = checkPositive("bucketSeconds", bucketSeconds) * SECOND;
  const asked = Math.ceil((to - from) / width);
  if (asked > LIMITS.itemsPerCall) {
    throw overLimit(
      "bucketSeconds",
      `gives ${asked} buckets, over the limit of ${LIMITS.itemsPerCall}. Widen them, or shorten the range.`,
    );
  }
  const finest = width % MINUTE === 0 ? MINUTE : SECOND;
  const start = Math.floor(from / finest) * finest;
  const hoursFit = width % HOUR === 0 && start % HOUR === 0;
  const hoursEnd = hoursFit ? Math.floor(to / HOUR) * HOUR : start;

  const sums = await sumTimeline(reader, jobIds, start, width, [
    [HOUR, start, hoursEnd],
    [finest, hoursEnd, to],
  ]);

  const byOffset = groupBy(sums, (sum) => sum.bucket);
  return Array.from({ length: Math.ceil((to - start) / width) }, (_, at) => {
    const total = (field: keyof TimelineSums) =>
      byOffset.get(at * width)?.reduce((sum, part) => sum + part[field], 0) ?? 0;
    const [succeeded, failed] = [total("succeeded"), total("failed")];
    const meanSeconds = succeeded + failed > 0 ? total("busyMs") / SECOND / (succeeded + failed) : null;
    return { start: start + at * width, succeeded, failed, items: safeSum(total("items")), meanSeconds };
  });
}
