import type { Reader } from "../../database/session";
import { all, raw, sql, type Condition } from "../../database/sql";
import { checkOrder, checkPositive } from "../../rules/input/checks";
import { HOUR, MINUTE, SECOND } from "../../rules/time/durations";
import { LIMITS } from "../../rules/limits/limits";
import { groupBy } from "../../rules/values/lists";
import { overLimit } from "../../rules/input/refusal";
import { safeSum } from "./tallies";

export interface Bucket {
  start: number;
  succeeded: number;
  failed: number;
  items: number;
  meanSeconds: number | null;
}

type Sums = Record<"bucket" | "succeeded" | "failed" | "items" | "busyMs", number>;

/** Sums the coarsest cells that fit the buckets. `from` is rounded down to the second, or to the minute if buckets are whole minutes. */
export async function readTimeline(
  reader: Reader,
  jobs: Condition,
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

  const offset = raw(`(starts_at - (${start}))`);
  const sumsOf = (grain: number, since: number, until: number) => sql`
    SELECT ${offset} - ${offset} % ${raw(String(width))} AS bucket, SUM(succeeded) AS succeeded, SUM(failed) AS failed,
      SUM(items) AS items, SUM(busy_ms) AS busyMs
    FROM timeline_cells WHERE ${all([jobs, sql`grain_ms = ${grain} AND starts_at >= ${since} AND starts_at < ${until}`])} GROUP BY bucket`;
  const sums = await reader.rowsOfEach<Sums>([sumsOf(HOUR, start, hoursEnd), sumsOf(finest, hoursEnd, to)]);

  const byOffset = groupBy(sums, (sum) => sum.bucket);
  return Array.from({ length: Math.ceil((to - start) / width) }, (_, at) => {
    const total = (field: keyof Sums) => byOffset.get(at * width)?.reduce((sum, part) => sum + part[field], 0) ?? 0;
    const [succeeded, failed] = [total("succeeded"), total("failed")];
    const meanSeconds = succeeded + failed > 0 ? total("busyMs") / SECOND / (succeeded + failed) : null;
    return { start: start + at * width, succeeded, failed, items: safeSum(total("items")), meanSeconds };
  });
}
