import { Task, type Backfill } from "../../entities";
import { earliest, LIMITS, MINUTE, OPEN_TASK_STATES, TaskState, UNRESOLVED_STATES, type WindowTask } from "../../rules";
import type { Reader } from "../reader";
import { limitTo, sql, useIndex, type Sql } from "../sql";
import { rowsOf } from "./lists/scan";
import { labelScan, taskConditions, type TaskCriteria } from "./lists/tasks";

const BY_STATE = useIndex("tasks_by_state");

const tasksOf = (jobId: number, states: readonly TaskState[]) =>
  sql`FROM tasks ${BY_STATE} WHERE job_id = ${jobId} AND state IN ${states}`;

export const findTasksInStates = (reader: Reader, jobId: number, states: readonly TaskState[], limit: number) =>
  reader.values(sql`SELECT id ${tasksOf(jobId, states)} ${limitTo(limit)}`);

export const findOpenTasksOfBackfill = (reader: Reader, { id, jobId }: Backfill) =>
  reader.values(sql`SELECT id ${tasksOf(jobId, OPEN_TASK_STATES)} AND backfill_id = ${id}`);

/** The job's own unresolved tasks whose slots or windows lie whole between two times. */
export const findUnresolvedBetween = (reader: Reader, jobId: number, from: number, to: number) =>
  reader.values(sql`SELECT id ${tasksOf(jobId, UNRESOLVED_STATES)}
    AND backfill_id IS NULL AND data_time >= ${from} AND COALESCE(data_end, data_time) <= ${to}`);

/** The jobs' own tasks for slots before a time, which no worker has tried and nobody has retried. */
export const readUntriedSlots = (reader: Reader, jobIds: number[], before: number) =>
  reader.select(
    Task,
    sql`${BY_STATE} WHERE job_id IN ${jobIds} AND state = 'PENDING' AND attempt_count = 0
        AND data_time < ${before} AND backfill_id IS NULL AND updated_at = created_at`,
    ["id", "jobId", "dataTime"],
  );

export const readTasksByKey = (reader: Reader, jobIds: number[], keys: string[]) =>
  reader.lazy.select(Task, sql`${useIndex("tasks_by_key")} WHERE task_key IN ${keys} AND job_id IN ${jobIds}`);

export interface TaskSearch {
  jobIds: number[];
  states: TaskState[];
  criteria: TaskCriteria;
  after: number;
}

export function searchTasks(reader: Reader, { jobIds, states, criteria, after }: TaskSearch, limit: number) {
  const where = [sql`job_id IN ${jobIds} AND state IN ${states}`, ...taskConditions(criteria)];
  const scan = labelScan(criteria, where) ?? { index: "tasks_by_state", where };
  return reader.values(sql`SELECT id ${rowsOf("tasks", scan, sql`id > ${after}`)} ORDER BY id ${limitTo(limit)}`);
}

export const countRunningTasks = async (reader: Reader, jobIds: number[]) =>
  jobIds.length === 0
    ? []
    : reader.rows<{ id: number; running: number }>(sql`SELECT job_id AS id, COUNT(*) AS running FROM tasks ${BY_STATE}
    WHERE job_id IN ${jobIds} AND state = 'RUNNING' GROUP BY job_id`);

/** For each DATA job, the time before which all its data is done. One statement, so that cursor and windows agree. */
export async function readWatermarks(reader: Reader, jobIds: readonly number[]): Promise<Map<number, number | null>> {
  const rows = await reader.rows<{ id: number; nextDataTime: number | null; unresolved: number | null }>(sql`
    SELECT id, next_data_time AS nextDataTime,
      (SELECT MIN(data_time) FROM tasks ${BY_STATE}
       WHERE job_id = jobs.id AND state IN ${UNRESOLVED_STATES} AND backfill_id IS NULL) AS unresolved
    FROM jobs WHERE id IN ${jobIds} AND mode = 'DATA'`);
  return new Map(rows.map((row) => [row.id, earliest([row.nextDataTime, row.unresolved])]));
}

/** Reads the job's newest tasks state by state, which is how the index lists them. */
async function readNewest(reader: Reader, jobId: number, count: number, where: (state: TaskState) => Sql) {
  const clauses = Object.values(TaskState).map(
    (state) => sql`${BY_STATE} WHERE job_id = ${jobId} AND state = ${state} AND ${where(state)}
      ORDER BY id DESC ${limitTo(count)}`,
  );
  const tasks = await reader.selectEach(Task, clauses, ["id", "state", "backfillId", "dataTime", "dataEnd"]);
  return tasks.map(({ dataTime, dataEnd, ...task }): WindowTask => ({ ...task, start: dataTime!, end: dataEnd! }));
}

export const readNewestWindows = (reader: Reader, jobId: number, endingBy: number, count: number) =>
  readNewest(reader, jobId, count, () => sql`data_end <= ${endingBy}`);

/** A window's task is made after the window ends, so the search stops at the job's newest task from before the range. */
export async function readWindowsOver(reader: Reader, jobId: number, from: number, to: number) {
  // Read apart, because MariaDB does not bound an index scan by a subquery.
  const floors = await readNewest(reader, jobId, 1, () => sql`created_at < ${from - MINUTE}`);
  const floorOf = (state: TaskState) => floors.find((task) => task.state === state)?.id ?? 0;
  const overlaps = (state: TaskState) => sql`id > ${floorOf(state)} AND data_end > ${from} AND data_time <= ${to}`;
  return readNewest(reader, jobId, LIMITS.bulkItems, overlaps);
}
