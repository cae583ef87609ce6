import { Delivery, Task } from "../../entities";
import { earliest } from "../../rules";
import type { Reader } from "../reader";
import type { Session } from "../session";
import { all, limitTo, lock, raw, sql, useIndex, type Sql } from "../sql";
import { except } from "./due";

// What jobs have waiting. Each subquery reads one entry of an index. Its ORDER BY spells the whole index out, or MySQL
// would sort the job's queue.
const firstTask = (value: string) =>
  sql`(SELECT ${raw(value)} FROM tasks ${useIndex("tasks_in_queue")} WHERE queue = jobs.id ORDER BY queue, place, id LIMIT 1)`;

const firstMessage = (when?: Sql) => sql`
  CASE WHEN topic_id IS NOT NULL THEN (
    SELECT available_at FROM deliveries ${useIndex("deliveries_to_take")}
    WHERE ${all([sql`task_id = 0 AND job_id = jobs.id`, when])} ORDER BY task_id, job_id, available_at LIMIT 1) END`;

export interface QueueHead {
  id: number;
  name: string;
  tombstone: number;
  /** The first ready task's place and id, which one look at the index finds both of. */
  task: string | null;
  /** Since when its oldest message has been available. */
  messageAt: number | null;
  delayedAt: number | null;
}

/** Of the jobs with these names, deleted ones included, or of the living jobs with these handlers. */
export async function readQueueHeads(
  reader: Reader,
  appId: number,
  by: "name" | "handler",
  values: string[],
  now: number,
) {
  if (values.length === 0) return [];
  const cells = {
    id: raw("id"),
    name: raw("name"),
    tombstone: raw("tombstone"),
    task: firstTask("CONCAT(place, ' ', id)"),
    messageAt: firstMessage(sql`available_at <= ${now}`),
    delayedAt: firstMessage(sql`available_at > ${now}`),
  };
  const where = all([sql`app_id = ${appId} AND ${raw(by)} IN ${values}`, by === "handler" && raw("tombstone = 0")]);
  return reader.computed<QueueHead>(cells, "jobs", sql`${useIndex(`jobs_by_${by}`)} WHERE ${where}`);
}

type Depths = { jobId: number; rows: number }[];

const RANKING_COLUMNS = ["id", "jobId", "place", "bytes", "createdAt", "attemptCount", "maxRetries"] as const;
export type QueuedTask = Pick<Task, (typeof RANKING_COLUMNS)[number]>;

/** Locks the start of each job's queue, passing over what other claims hold. `whole` makes each row a Task. */
export function lockFirstTasks(session: Session, depths: Depths, whole: boolean): Promise<QueuedTask[]> {
  const starts = depths.map(
    ({ jobId, rows }) =>
      sql`${useIndex("tasks_in_queue")} WHERE queue = ${jobId} ORDER BY place, id ${limitTo(rows)} ${lock("skipLocked")}`,
  );
  return session.lazy.selectEach(Task, starts, whole ? session.table(Task).properties : RANKING_COLUMNS);
}

/** The same for the messages that are available. */
export function lockFirstDeliveries(session: Session, depths: Depths, now: number) {
  const starts = depths.map(
    ({ jobId, rows }) => sql`
      ${useIndex("deliveries_to_take")} WHERE task_id = 0 AND job_id = ${jobId} AND available_at <= ${now}
      ORDER BY available_at, id ${limitTo(rows)} ${lock("skipLocked")}`,
  );
  return session.selectEach(Delivery, starts, ["id", "jobId", "topicId", "messageId", "bytes", "availableAt"]);
}

type Wait = { id: number; task: number | null; message: number | null };

/** A page of the living jobs, with when the next task and the next message of each became available. */
export const readWaitsOfJobs = (reader: Reader, after: number, limit: number) =>
  reader.rows<Wait & { app: string; job: string }>(sql`
    SELECT id, (SELECT name FROM apps WHERE id = jobs.app_id) AS app, name AS job,
      ${firstTask("available_at")} AS task, ${firstMessage()} AS message
    FROM jobs ${useIndex("PRIMARY")} WHERE id > ${after} AND tombstone = 0 ORDER BY id ${limitTo(limit)}`);

/** For the jobs with a maxIdleSeconds that have due work, or had some: when the work that is there began to wait. */
export async function readIdleWaits(reader: Reader, now: number, skipped: number[]) {
  const rows = await reader.rows<Wait & { running: number | null }>(sql`
    SELECT * FROM (
      SELECT id, waiting_since AS watched, ${firstTask("available_at")} AS task, ${firstMessage(sql`available_at <= ${now}`)} AS message,
        (SELECT available_at FROM tasks ${useIndex("tasks_by_state")} WHERE job_id = jobs.id AND state = 'RUNNING' LIMIT 1) AS running
      FROM jobs WHERE max_idle_seconds IS NOT NULL AND tombstone = 0 ${except(skipped)}
    ) waits WHERE COALESCE(watched, task, running, message) IS NOT NULL`);
  return new Map(rows.map(({ id, task, running, message }) => [id, earliest([task, running, message])]));
}
