import { raw, sql, useIndex, type Sql } from "../../database/sql";
import type { Worker } from "../../entities";
import { byId } from "../../rules/values/lists";
import { notFound, quote } from "../../rules/input/refusal";
import { LIVING } from "../definitions/definitions";
import type { Tx } from "../tx";

/** What a job has waiting, as the indexes tell it. */
export interface Heads {
  id: number;
  /** This and the next are of its first ready task. */
  place: number | null;
  taskId: number | null;
  /** Since when its oldest message has been available. */
  messageAt: number | null;
  /** When its next delayed message will be. */
  delayedAt: number | null;
}

export interface Served {
  ids: number[];
  /** Those that have anything waiting. */
  waiting: Heads[];
}

interface Seen extends Pick<Heads, "id" | "messageAt" | "delayedAt"> {
  name: string;
  tombstone: number;
  /** The first ready task's place and id, which one look at the index finds both of. */
  task: string | null;
}

// The ORDER BY spells the whole index out, or MySQL would sort each job's queue.
const FIRST_TASK = sql`
  (SELECT CONCAT(place, ' ', id) FROM tasks ${useIndex("tasks_in_queue")}
   WHERE queue = jobs.id ORDER BY queue, place, id LIMIT 1)`;

function headsOf({ id, task, messageAt, delayedAt }: Seen): Heads {
  const [place = null, taskId = null] = task?.split(" ").map(Number) ?? [];
  return { id, place, taskId, messageAt, delayedAt };
}

const firstMessage = (when: Sql) => sql`
  CASE WHEN topic_id IS NOT NULL THEN (
    SELECT available_at FROM deliveries ${useIndex("deliveries_to_take")}
    WHERE task_id = 0 AND job_id = jobs.id AND available_at ${when} ORDER BY task_id, job_id, available_at LIMIT 1) END`;

/**
 * Finds a claim's jobs, and looks at the head of each one's queues, without locking. Only jobs with work cost more.
 * A job that has been deleted is passed over, so that the workers that still name it go on with their others.
 */
export async function findServedJobs(tx: Tx, { appId }: Worker, names: string[], handlers: string[]): Promise<Served> {
  const cells = {
    id: raw("id"),
    name: raw("name"),
    tombstone: raw("tombstone"),
    task: FIRST_TASK,
    messageAt: firstMessage(sql`<= ${tx.now}`),
    delayedAt: firstMessage(sql`> ${tx.now}`),
  };
  const read = (given: string[], clause: Sql) => (given.length === 0 ? [] : tx.computed<Seen>(cells, "jobs", clause));
  const named = await read(names, sql`${useIndex("jobs_by_name")} WHERE app_id = ${appId} AND name IN ${names}`);
  const known = new Set(named.map((job) => job.name));
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined)
    throw notFound("jobs", `the app has no job ${quote(unknown)}. Create it, or check the name.`);
  const handled = await read(
    handlers,
    sql`${useIndex("jobs_by_handler")} WHERE app_id = ${appId} AND handler IN ${handlers} AND ${LIVING}`,
  );
  const jobs = byId([...named, ...handled].filter((job) => job.tombstone === 0));
  return {
    ids: [...jobs.keys()],
    waiting: [...jobs.values()].filter((job) => (job.task ?? job.messageAt ?? job.delayedAt) !== null).map(headsOf),
  };
}
