import { MoreThan } from "typeorm";
import { findJobsToClose, findTasksInStates, findTopicToClose, type Reader } from "../../../database";
import { Delivery, Job } from "../../../entities";
import { OPEN_TASK_STATES, type TaskState } from "../../../rules";
import { whyClosed } from "../../admission/closed";
import { dropDeliveries } from "../../topics";
import type { Store } from "../../transaction/store";
import { stopTasksAndSteps } from "../tasks/end-tasks";

const BATCH = 1000;

const dropWaiting = (store: Store, of: { jobId: number } | { topicId: number }) =>
  store.transact(async (tx) => dropDeliveries(tx, await tx.findIds(Delivery, { ...of, taskId: 0 }, BATCH)));

/** Ends a batch of the open work of a job that is deleted or past its deadline. Returns whether there was any. */
export async function closeOutJob(store: Store, id: number): Promise<boolean> {
  const readJob = async (reader: Reader) => (await reader.byIds(Job, [id], ["name", "deletedAt", "deadline"]))[0];
  const job = await readJob(store.reader);
  if (!job || !whyClosed(job, store.clock.now())) return false;
  const deleted = job.deletedAt !== null;
  const states: readonly TaskState[] = deleted ? OPEN_TASK_STATES : ["PENDING"];
  const ids = await findTasksInStates(store.reader, id, states, BATCH);
  await store.inParts(ids, async (tx, some) => {
    // The deadline may have been moved meanwhile.
    if (whyClosed((await readJob(tx)) ?? job, tx.now))
      await stopTasksAndSteps(tx, some, deleted ? "CANCELLED" : "EXPIRED", (task) => states.includes(task.state));
  });
  if (ids.length > 0 || !deleted) return ids.length > 0;
  return (await dropWaiting(store, { jobId: id })) > 0;
}

/** A deleted app has no jobs left, but may have messages that never found a consumer. */
async function closeOutTopics(store: Store): Promise<boolean> {
  const failed = store.failedIn("close", "topics");
  const topicId = await findTopicToClose(store.reader, failed.skipped);
  if (topicId === null) return false;
  await failed.isolate([topicId], () => dropWaiting(store, { topicId }));
  return true;
}

/** Also catches what a crash left halfway, and a task that slipped in as its job closed. Returns when to look again. */
export async function closeOutJobs(store: Store): Promise<number | null> {
  const failed = store.failedIn("close", "jobs");
  const now = store.clock.now();
  let busy = await closeOutTopics(store);
  for (const id of await findJobsToClose(store.reader, now, failed.skipped))
    await failed.isolate([id], async () => (busy = (await closeOutJob(store, id)) || busy));
  if (busy) return now;
  const [next] = await store.reader.find(Job, {
    select: { id: true, deadline: true },
    where: { deadline: MoreThan(now) },
    order: { deadline: "ASC" },
    take: 1,
  });
  return next?.deadline ?? null;
}
