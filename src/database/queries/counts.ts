import { Tally, type TallySubject } from "../../entities";
import type { Reader } from "../reader";
import { all, raw, sql } from "../sql";

export const readTallyShards = async (reader: Reader, subject: TallySubject, ids: readonly number[]) =>
  ids.length === 0 ? [] : reader.select(Tally, sql`WHERE subject = ${subject} AND subject_id IN ${ids}`);

export type TimelineSums = Record<"bucket" | "succeeded" | "failed" | "items" | "busyMs", number>;

/** Sums the cells in each range into buckets. `bucket` is a bucket's distance from `start`. */
export function sumTimeline(
  reader: Reader,
  jobIds: number[] | null,
  start: number,
  width: number,
  ranges: [grain: number, from: number, to: number][],
) {
  const offset = raw(`(starts_at - (${start}))`);
  const sums = ranges.map(
    ([grain, from, to]) => sql`
      SELECT ${offset} - ${offset} % ${raw(String(width))} AS bucket, SUM(succeeded) AS succeeded, SUM(failed) AS failed,
        SUM(items) AS items, SUM(busy_ms) AS busyMs
      FROM timeline_cells WHERE ${all([jobIds && sql`job_id IN ${jobIds}`])}
        AND grain_ms = ${grain} AND starts_at >= ${from} AND starts_at < ${to} GROUP BY bucket`,
  );
  return reader.rowsOfEach<TimelineSums>(sums);
}
