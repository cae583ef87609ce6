import type { Reader } from "../../database/session";
import { sql, useIndex, type Sql } from "../../database/sql";
import { Task, type Job } from "../../entities";
import { MINUTE } from "../../rules/durations";
import { TaskState } from "../../rules/enums";
import { LIMITS } from "../../rules/limits";
import type { Timetable } from "../../rules/slots";
import { lastWindows, withBackfills, type RecentWindow, type WindowTask } from "../../rules/window-history";
import { timetableFor } from "./cursor";

/** Steps count from the job's start up to there, and from the cursor after it, unless the job's end has cut it short. */
function pastTimetable(job: Job, cursor: number): Timetable {
  const start = Math.min(job.startsAt ?? cursor, cursor);
  const [earlier, later] = [timetableFor(job, start), timetableFor(job, cursor === job.endsAt ? start : cursor)];
  return { next: (after) => (after < start ? Math.min(earlier.next(after) ?? start, start) : later.next(after)) };
}

/** Reads the job's tasks state by state, which is how the index lists them. */
async function readTasks(reader: Reader, jobId: number, clause: (inState: Sql) => Sql): Promise<WindowTask[]> {
  const clauses = Object.values(TaskState).map((state) =>
    clause(sql`${useIndex("tasks_by_state")} WHERE job_id = ${jobId} AND state = ${state}`),
  );
  const tasks = await reader.selectEach(Task, clauses, ["id", "state", "backfillId", "dataTime", "dataEnd"]);
  return tasks.flatMap(({ id, state, backfillId, dataTime: start, dataEnd: end }) =>
    start === null || end === null ? [] : [{ id, state, backfillId, start, end }],
  );
}

const newestBy = (time: number, count: number) => (inState: Sql) =>
  sql`${inState} AND (data_end IS NULL OR data_end <= ${time}) ORDER BY id DESC LIMIT ${count}`;

/** A window's task is made after the window ends, so the search stops at the job's newest task from before the range. */
const over = (from: number, to: number) => (inState: Sql) => {
  const floor = sql`SELECT id FROM tasks ${inState} AND created_at < ${from - MINUTE} ORDER BY id DESC LIMIT 1`;
  return sql`${inState} AND id > COALESCE((${floor}), 0) AND data_end > ${from} AND data_time <= ${to}
    ORDER BY id DESC LIMIT ${LIMITS.bulkItems}`;
};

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
    const newest = await readTasks(reader, job.id, newestBy(request.before, size));
    const from = lastWindows(newest, { ...request, count: size })[0]?.start;
    if (from === undefined) break;
    const tasks = await readTasks(reader, job.id, over(from, request.before));
    const known = lastWindows(tasks, request).filter(({ start, taskId }) => taskId !== null || start >= from);
    windows = withBackfills(known, tasks);
  }
  return windows;
}
