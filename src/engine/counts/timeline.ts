import { sumTimeline, type Reader, type TimelineSums } from "../../database";
import type { TimelineBucket } from "../../entities";
import { checkOrder, checkPositive, groupBy, HOUR, LIMITS, MINUTE, overLimit, SECOND } from "../../rules";
import { safeSum } from "./tallies";

/** Sums the coarsest cells that fit the buckets. `from` is rounded down to the second, or to the minute if buckets are whole minutes. */
export async function readTimeline(
  reader: Reader,
  jobIds: number[] | null,
  from: number,
  to: number,
  bucketSeconds: number,
): Promise<TimelineBucket[]> {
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
