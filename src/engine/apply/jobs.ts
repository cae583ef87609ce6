import { Topic, type App, type Job } from "../../entities";
import { JOB_SETTINGS } from "../../rules/settings/job";
import { byId } from "../../rules/values/lists";
import type { Caller } from "../access/caller";
import { forEachDefinition, type Declaration } from "../definitions/definitions";
import { addJobs, editJobs, lockJobsAndTopics, type JobEdit } from "../jobs/define";
import { applyJobSettings, jobWithDefaults, type JobSettings } from "../jobs/settings";
import type { Tx } from "../transaction/tx";
import { differences, editOf, listOf, type DefinitionChange } from "./changes";

/** The job as declared: the defaults under the input, but for what a pause or its creation has set. */
function declaredJob(name: string, input: JobSettings, present: Job | undefined) {
  const mode = input.mode ?? "MANUAL";
  const job = jobWithDefaults(name, present?.mode ?? mode);
  if (present) Object.assign(job, { enabled: present.enabled, startsAt: present.startsAt });
  applyJobSettings(job, { ...input, mode }, present);
  return { ...job, topic: input.topic ?? null };
}

/** Creates and edits jobs until each is as declared. The app is locked. */
export async function applyJobs(
  tx: Tx,
  caller: Caller,
  app: App,
  declared: Map<string, JobSettings>,
  present: Map<string, Job>,
  pruned: Job[],
): Promise<DefinitionChange[]> {
  const topicIds = [...present.values()].map((job) => job.topicId);
  const topics = byId(await tx.byIds(Topic, topicIds));
  const changes: DefinitionChange[] = [];
  const added: Declaration<JobSettings>[] = [];
  const edits: JobEdit[] = [];
  await forEachDefinition("jobs", listOf(declared), ({ name, input }) => {
    const job = present.get(name);
    const wanted = declaredJob(name, input, job);
    const before = job
      ? { ...job, topic: topics.get(job.topicId ?? 0)?.name }
      : { ...jobWithDefaults(name, wanted.mode ?? "MANUAL"), mode: "MANUAL", topic: null };
    const fields = differences(JOB_SETTINGS, before, wanted);
    if (job && fields.length === 0) return;
    if (job) edits.push({ job, input: editOf(wanted, fields) });
    else added.push({ name, input });
    changes.push({ kind: "JOB", name, change: job ? "UPDATED" : "CREATED", fields });
  });
  await lockJobsAndTopics(
    tx,
    app,
    [...edits.map(({ job }) => job), ...pruned],
    [...edits, ...added].map(({ input }) => input.topic),
  );
  await editJobs(tx, caller, app, edits, "jobs");
  await addJobs(tx, caller, app, added, "jobs");
  return changes;
}
