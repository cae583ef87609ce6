import type { Reader } from "../../database/session";
import { sql, useIndex } from "../../database/sql";
import { Job, Topic } from "../../entities";
import { OPEN_TASK_STATES } from "../../rules/states/transitions";
import type { Store } from "../store";
import { stopTasks } from "../tasks/finish";
import { dropDeliveries } from "../topics/purge";
import { whyClosed } from "./standing";

const BATCH = 1000;

/** Ends a batch of the open work of a job that is deleted or past its deadline. Returns whether there was any. */
export async function closeOutJob(store: Store, { id }: Pick<Job, "id">): Promise<boolean> {
  const readJob = async (reader: Reader) => (await reader.byIds(Job, [id], ["name", "deletedAt", "deadline"]))[0];
  const job = await readJob(store.reader);
  if (!job || !whyClosed(job, store.clock.now())) return false;
  const deleted = job.deletedAt !== null;
  const states = deleted ? OPEN_TASK_STATES : ["PENDING"];
  const ids = await store.reader.values(
    sql`SELECT id FROM tasks ${useIndex("tasks_by_state")} WHERE job_id = ${id} AND state IN ${states} LIMIT ${BATCH}`,
  );
  await store.inParts(ids, async (tx, some) => {
    // The deadline may have been moved meanwhile.
    if (whyClosed((await readJob(tx)) ?? job, tx.now))
      await stopTasks(tx, some, deleted ? "CANCELLED" : "EXPIRED", (task) => states.includes(task.state));
  });
  if (ids.length > 0 || !deleted) return ids.length > 0;
  const waiting = sql`SELECT id FROM deliveries WHERE task_id = 0 AND job_id = ${id} LIMIT ${BATCH}`;
  return (await store.transact(async (tx) => dropDeliveries(tx, await tx.values(waiting)))) > 0;
}

/** A deleted app has no jobs left, but may have messages that never found a consumer. */
async function closeOutTopics(store: Store): Promise<boolean> {
  const failed = store.failedIn("close", "topics");
  const [topic] = await store.reader.select(
    Topic,
    sql`WHERE app_id IN (SELECT id FROM apps WHERE tombstone > 0) ${failed.except}
        AND EXISTS (SELECT 1 FROM deliveries WHERE topic_id = topics.id AND task_id = 0) LIMIT 1`,
  );
  if (!topic) return false;
  const waiting = sql`SELECT id FROM deliveries WHERE topic_id = ${topic.id} AND task_id = 0 LIMIT ${BATCH}`;
  await failed.isolate([topic.id], () => store.transact(async (tx) => dropDeliveries(tx, await tx.values(waiting))));
  return true;
}

/** Also catches what a crash left halfway, and a task that slipped in as its job closed. Returns when to look again. */
export async function closeOutJobs(store: Store): Promise<number | null> {
  const { reader } = store;
  const failed = store.failedIn("close", "jobs");
  const now = store.clock.now();
  const hasTasks = (states: readonly string[]) =>
    sql`EXISTS (SELECT 1 FROM tasks WHERE job_id = jobs.id AND state IN ${states})`;
  const hasMessages = sql`EXISTS (SELECT 1 FROM deliveries WHERE task_id = 0 AND job_id = jobs.id)`;
  const jobs = [
    ...(await reader.select(
      Job,
      sql`WHERE deadline <= ${now} AND ${hasTasks(["PENDING"])} ${failed.except} LIMIT 100`,
      ["id"],
    )),
    ...(await reader.select(
      Job,
      sql`WHERE deleted_at > 0 AND (${hasTasks(OPEN_TASK_STATES)} OR ${hasMessages}) ${failed.except} LIMIT 100`,
      ["id"],
    )),
  ];
  let busy = await closeOutTopics(store);
  for (const job of jobs) await failed.isolate([job.id], async () => (busy = (await closeOutJob(store, job)) || busy));
  return busy ? now : reader.value(sql`SELECT MIN(deadline) FROM jobs WHERE deadline > ${now}`);
}
