import { readNewestWindows, readWindowsOver, type Reader } from "../../database";
import type { Job } from "../../entities";
import { lastWindows, LIMITS, withBackfills, type RecentWindow, type Timetable } from "../../rules";
import { timetableFor } from "./cursor";

/** Steps count from the job's start up to there, and from the cursor after it, unless the job's end has cut it short. */
function pastTimetable(job: Job, cursor: number): Timetable {
  const start = Math.min(job.startsAt ?? cursor, cursor);
  const [earlier, later] = [timetableFor(job, start), timetableFor(job, cursor === job.endsAt ? start : cursor)];
  return { next: (after) => (after < start ? Math.min(earlier.next(after) ?? start, start) : later.next(after)) };
}

/**
 * The last windows of a DATA job that end by a time, oldest first. No index orders tasks by their window, so the newest
 * tasks tell how far back to look. That falls short if a backfill's tasks crowd them out, and is then widened.
 */
export async function readRecentWindows(
  reader: Reader,
  job: Job,
  before: number,
  count: number,
): Promise<RecentWindow[]> {
  const cursor = job.nextDataTime;
  if (cursor === null) return [];
  const request = { timetable: pastTimetable(job, cursor), cursor, before: Math.min(before, cursor), count };
  let windows: RecentWindow[] = [];
  for (let size = count; windows.length < count && size <= LIMITS.bulkItems; size *= 10) {
    const newest = await readNewestWindows(reader, job.id, request.before, size);
    const from = lastWindows(newest, { ...request, count: size })[0]?.start;
    if (from === undefined) break;
    const tasks = await readWindowsOver(reader, job.id, from, request.before);
    const known = lastWindows(tasks, request).filter(({ start, taskId }) => taskId !== null || start >= from);
    windows = withBackfills(known, tasks);
  }
  return windows;
}
