import { build } from "../../database/session";
import { Job, Schedule, StepLink, Topic, type App } from "../../entities";
import { checkName } from "../../rules/checks";
import { conflict, quote } from "../../rules/refusal";
import { createdBy, updatedBy, type Caller } from "../access/caller";
import { lockApp, lockAppOf, lockOwned } from "../access/lookup";
import { audit } from "../audit";
import { markDeleted, markEdited } from "../definitions";
import type { Store } from "../store";
import { adoptWaitingMessages, finishAdopting } from "../topics/adopt";
import { openTopic } from "../topics/topics";
import type { Tx } from "../tx";
import { closeOutJob } from "./close-out";
import { adjustCursor, startCursor } from "./cursor";
import { applyJobSettings, jobWithDefaults, type JobSettings } from "./settings";

/** The app must be locked, and the name free. */
export async function addJob(tx: Tx, caller: Caller, app: App, name: string, input: JobSettings): Promise<Job> {
  const job = Object.assign(
    jobWithDefaults(name, input.mode ?? "MANUAL"),
    { appId: app.id },
    createdBy(tx, caller),
    updatedBy(tx, caller),
  );
  applyJobSettings(job, input);
  startCursor(tx, job);
  const topic = input.topic == null ? null : await openTopic(tx, app.id, input.topic);
  job.topicId = topic?.id ?? null;
  await tx.insert(Job, [job]);
  if (topic) await adoptWaitingMessages(tx, topic, job);
  tx.changed(job, "CREATED");
  tx.due("close", job.deadline);
  await audit(tx, caller, "createJob", job, { name, ...input });
  return job;
}

export function createJob(
  store: Store,
  caller: Caller,
  appName: string,
  name: string,
  input: JobSettings,
): Promise<Job> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    if (await tx.findOne(Job, { appId: app.id, name: checkName("name", name), tombstone: 0 })) {
      throw conflict("name", `the app has a job ${quote(name)} already. Choose another name, or update that one.`);
    }
    return addJob(tx, caller, app, name, input);
  });
}

/** The app must be locked. `topicId` is the job's topic as of that lock. */
export async function editJob(
  tx: Tx,
  caller: Caller,
  { id, appId, topicId }: Job,
  input: JobSettings,
  ifRevision?: number | null,
): Promise<Job> {
  const topic =
    topicId !== null && input.topic != null ? await openTopic(tx, appId, checkName("topic", input.topic)) : null;
  const [left] = await tx.lock(Topic, [topic && topicId]);
  const job = await lockOwned(tx, caller, Job, id);
  const before = build(Job, job);
  markEdited(tx, caller, job, ifRevision);
  applyJobSettings(job, input);
  adjustCursor(tx, job, before);
  job.topicId = topic?.id ?? topicId;
  if (job.maxConsecutiveErrors === null) job.trippedAt = null;
  if (job.maxIdleSeconds === null) job.waitingSince = null;
  await tx.replace(Job, [job]);
  if (topic && topic.id !== topicId) {
    await finishAdopting(tx, left, job);
    await adoptWaitingMessages(tx, topic, job);
  }
  tx.due("close", job.deadline);
  await audit(tx, caller, "updateJob", job, input);
  return job;
}

export function updateJob(
  store: Store,
  caller: Caller,
  id: number,
  input: JobSettings,
  ifRevision?: number | null,
): Promise<Job> {
  return store.transact(async (tx) =>
    editJob(tx, caller, (await lockAppOf(tx, caller, Job, id))[1], input, ifRevision),
  );
}

/** The app must be locked. Its open work is cancelled afterwards, in batches. */
export async function removeJob(tx: Tx, caller: Caller, { id, topicId }: Job): Promise<Job> {
  const [topic] = await tx.lock(Topic, [topicId]);
  const job = await lockOwned(tx, caller, Job, id);
  const link = await tx.findOne(StepLink, { jobId: id });
  const [user] = await tx.byIds(Schedule, [link?.scheduleId ?? null]);
  if (user) {
    throw conflict(
      "id",
      `the schedule ${quote(user.name)} has a step that runs the job ${quote(job.name)}. Edit or delete the schedule first.`,
    );
  }
  await finishAdopting(tx, topic, job);
  markDeleted(tx, caller, job);
  await tx.replace(Job, [Object.assign(job, { dueAt: null })]);
  await audit(tx, caller, "deleteJob", job, { name: job.name });
  tx.due("close", tx.now);
  return job;
}

export async function deleteJob(store: Store, caller: Caller, id: number): Promise<Job> {
  const job = await store.transact(async (tx) => removeJob(tx, caller, (await lockAppOf(tx, caller, Job, id))[1]));
  while (await closeOutJob(store, job));
  return job;
}
