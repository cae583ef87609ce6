import { Arg, Args, Authorized, Ctx, FieldResolver, ID, Int, Mutation, Query, Resolver, Root } from "type-graphql";
import { backfillList } from "../../database/queries/lists/by-age";
import { jobList } from "../../database/queries/lists/by-name";
import { readWatermarks } from "../../database/queries/tasks";
import { createJob, deleteJob, updateJob } from "../../engine/commands/definitions/jobs";
import { backfillJob, cancelBackfill } from "../../engine/commands/jobs/backfills";
import { moveJobCursor, resetJobStats, resumeJob } from "../../engine/commands/jobs/control";
import { statsOf } from "../../engine/counts/tallies";
import { readTimeline } from "../../engine/counts/timeline";
import { App, Backfill, Job, Task, TaskCounts, Topic, WorkStats } from "../../entities";
import { about, DateTime, nullable, SafeInt } from "../../entities/fields";
import { describeCron } from "../../rules/cron";
import { parseId } from "../../rules/input/ids";
import { Role, TaskState } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { JobInput } from "../inputs/definitions";
import { JobFilter } from "../inputs/filters";
import { appsInScope, jobsInScope } from "../lists/scope";
import { tasksOfJob } from "../lists/tasks";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { AppArg, IdArg, InputArg, LocaleArg, NameArg, RevisionArg } from "./args";
import { findVisible } from "./node";
import { TimelineBucket } from "./results";

const [JobConnection, TaskConnection, BackfillConnection] = [
  connectionOf(Job),
  connectionOf(Task),
  connectionOf(Backfill),
];

@Resolver()
export class JobRootResolver {
  @Authorized(Role.VIEWER)
  @Query(() => Job, nullable())
  job(@IdArg() id: string, @Ctx() context: Context) {
    return findVisible(context, Job, id);
  }

  @Authorized(Role.VIEWER)
  @Query(() => JobConnection, about("By name."))
  async jobs(
    @Arg("filter", () => JobFilter, nullable()) filter: JobFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return keysetPage(context, page, jobList(await appsInScope(context, filter?.app), filter ?? {}));
  }

  @Authorized(Role.VIEWER)
  @Query(
    () => [TimelineBucket],
    about(
      "Ended attempts over time, in 1,000 buckets at most. Seconds are kept for a day, minutes for 31 days, hours for 400.",
    ),
  )
  async timeline(
    @Arg("app", () => String, nullable("An app's name.")) app: string | null,
    @Arg("job", () => String, nullable("A job's name.")) job: string | null,
    @Arg("from", () => DateTime, about("Rounded down to the second, or to the minute if buckets are whole minutes."))
    from: number,
    @Arg("to", () => DateTime, about("Exclusive. Rounded up to the same unit as from.")) to: number,
    @Arg("bucketSeconds", () => Int, about("The width of a bucket.")) bucketSeconds: number,
    @Ctx() context: Context,
  ) {
    const jobIds = await jobsInScope(context, { app, job });
    return readTimeline(context.reader, jobIds, from, to, bucketSeconds);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Job, about("Makes a job. A connecting worker can do so too."))
  createJob(
    @AppArg() app: string,
    @NameArg() name: string,
    @InputArg("input", () => JobInput, nullable()) input: JobInput | null,
    @Ctx() { store, caller }: Context,
  ) {
    return createJob(store, caller, app, name, input ?? {});
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Job, about("Edits, disables or enables a job. An edit never fires for the past."))
  updateJob(
    @IdArg() id: string,
    @InputArg("input", () => JobInput) input: JobInput,
    @RevisionArg() ifRevision: number | null,
    @Ctx() { store, caller }: Context,
  ) {
    return updateJob(store, caller, parseId("job", id), input, ifRevision);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => ID,
    about("Cancels its open work and frees its name. Its history stays. Refused while a schedule refers to it."),
  )
  async deleteJob(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return (await deleteJob(store, caller, parseId("job", id))).nodeId;
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => Backfill,
    about("Cuts a past range again, behind live windows. It moves neither the cursor nor the watermark."),
  )
  backfillJob(
    @IdArg() id: string,
    @Arg("from", () => DateTime, about("Inclusive.")) from: number,
    @Arg("to", () => DateTime, about("Exclusive.")) to: number,
    @Ctx() { store, caller }: Context,
  ) {
    return backfillJob(store, caller, parseId("job", id), from, to);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Backfill, about("Stops a backfill, and cancels its open tasks."))
  cancelBackfill(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return cancelBackfill(store, caller, parseId("backfill", id));
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => Job,
    about(
      "Sets nextDataTime. Forward skips. Back re-runs from there, and cancels the unresolved windows that it will cut again.",
    ),
  )
  moveJobCursor(
    @IdArg() id: string,
    @Arg("to", () => DateTime, about("Where the next window starts. A TIME job goes to its first slot from then on."))
    to: number,
    @Ctx() { store, caller }: Context,
  ) {
    return moveJobCursor(store, caller, parseId("job", id), to);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Job, about("Clears a trip, and the count of errors in a row."))
  resumeJob(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return resumeJob(store, caller, parseId("job", id));
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Job, about("Sets Job.stats to zero."))
  resetJobStats(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return resetJobStats(store, caller, parseId("job", id));
  }
}

@Resolver(() => Job)
export class JobResolver {
  @FieldResolver(() => App)
  app(@Root() job: Job, @Ctx() { loaders }: Context) {
    return loaders.get(App, job.appId);
  }

  @FieldResolver(() => String, nullable("Its cron, in words."))
  cronDescription(@Root() job: Job, @LocaleArg() locale: string | null) {
    return job.cron === null ? null : describeCron({ ...job, cron: job.cron }, locale);
  }

  @FieldResolver(() => DateTime, nullable("Of a DATA job: all data before this is done."))
  watermark(@Root() job: Job, @Ctx() { loaders }: Context) {
    return job.mode === "DATA" ? loaders.load(readWatermarks, job.id) : null;
  }

  @FieldResolver(() => Topic, nullable("The topic that a MESSAGE job consumes."))
  topic(@Root() job: Job, @Ctx() { loaders }: Context) {
    return loaders.find(Topic, job.topicId);
  }

  @FieldResolver(() => SafeInt, about("The messages that wait for it, delayed ones included."))
  async messageCount(@Root() job: Job, @Ctx() { loaders }: Context) {
    return (await loaders.tally("JOB", job.id)).messages;
  }

  @FieldResolver(() => WorkStats, about("Since it was created, or since resetJobStats."))
  async stats(@Root() job: Job, @Ctx() { loaders }: Context) {
    return statsOf(await loaders.tally("JOB", job.id));
  }

  @FieldResolver(() => TaskCounts)
  taskCounts(@Root() job: Job, @Ctx() { loaders }: Context) {
    return loaders.tally("JOB", job.id);
  }

  @FieldResolver(() => TaskState, nullable("The state in which its latest claim or ended attempt left the task."))
  async lastState(@Root() job: Job, @Ctx() { loaders }: Context) {
    return (await loaders.tally("JOB", job.id)).lastState;
  }

  @FieldResolver(() => DateTime, nullable("When one of its attempts last began or ended."))
  async lastActiveAt(@Root() job: Job, @Ctx() { loaders }: Context) {
    return (await loaders.tally("JOB", job.id)).lastActiveAt;
  }

  @FieldResolver(() => TaskConnection, about("Newest first."))
  tasks(
    @Root() job: Job,
    @Arg("states", () => [TaskState], nullable()) states: TaskState[] | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return tasksOfJob(context, page, job.id, states);
  }

  @FieldResolver(() => BackfillConnection, about("Newest first."))
  backfills(@Root() job: Job, @Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, backfillList(job.id));
  }
}

@Resolver(() => Backfill)
export class BackfillResolver {
  @FieldResolver(() => Job)
  job(@Root() backfill: Backfill, @Ctx() { loaders }: Context) {
    return loaders.get(Job, backfill.jobId);
  }

  @FieldResolver(() => TaskCounts, about("Of the windows cut so far."))
  taskCounts(@Root() backfill: Backfill, @Ctx() { loaders }: Context) {
    return loaders.tally("BACKFILL", backfill.id);
  }
}
