import type { Reader } from "../../database/session";
import { sql, useIndex, type Sql } from "../../database/sql";
import { Task, type Job } from "../../entities";
import { MINUTE } from "../../rules/time/durations";
import { TaskState } from "../../rules/states/enums";
import { LIMITS } from "../../rules/limits/limits";
import type { Timetable } from "../../rules/timetables/slots";
import { lastWindows, withBackfills, type RecentWindow, type WindowTask } from "../../rules/timetables/window-history";
import { timetableFor } from "./cursor";

/** Steps count from the job's start up to there, and from the cursor after it, unless the job's end has cut it short. */
function pastTimetable(job: Job, cursor: number): Timetable {
  const start = Math.min(job.startsAt ?? cursor, cursor);
  const [earlier, later] = [timetableFor(job, start), timetableFor(job, cursor === job.endsAt ? start : cursor)];
  return { next: (after) => (after < start ? Math.min(earlier.next(after) ?? start, start) : later.next(after)) };
}

/** Reads the job's newest tasks state by state, which is how the index lists them. */
async function readNewest(reader: Reader, jobId: number, count: number, where: (state: TaskState) => Sql) {
  const clauses = Object.values(TaskState).map(
    (state) => sql`${useIndex("tasks_by_state")} WHERE job_id = ${jobId} AND state = ${state} AND ${where(state)}
      ORDER BY id DESC LIMIT ${count}`,
  );
  const tasks = await reader.selectEach(Task, clauses, ["id", "state", "backfillId", "dataTime", "dataEnd"]);
  return tasks.map(({ id, state, backfillId, dataTime, dataEnd }): WindowTask => ({
    id,
    state,
    backfillId,
    start: dataTime!,
    end: dataEnd!,
  }));
}

/** A window's task is made after the window ends, so the search stops at the job's newest task from before the range. */
async function readTasksOver(reader: Reader, jobId: number, from: number, to: number): Promise<WindowTask[]> {
  // Read apart, because MariaDB does not bound an index scan by a subquery.
  const floors = await readNewest(reader, jobId, 1, () => sql`created_at < ${from - MINUTE}`);
  const floorOf = (state: TaskState) => floors.find((task) => task.state === state)?.id ?? 0;
  const overlaps = (state: TaskState) => sql`id > ${floorOf(state)} AND data_end > ${from} AND data_time <= ${to}`;
  return readNewest(reader, jobId, LIMITS.bulkItems, overlaps);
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
    const newest = await readNewest(reader, job.id, size, () => sql`data_end <= ${request.before}`);
    const from = lastWindows(newest, { ...request, count: size })[0]?.start;
    if (from === undefined) break;
    const tasks = await readTasksOver(reader, job.id, from, request.before);
    const known = lastWindows(tasks, request).filter(({ start, taskId }) => taskId !== null || start >= from);
    windows = withBackfills(known, tasks);
  }
  return windows;
}
