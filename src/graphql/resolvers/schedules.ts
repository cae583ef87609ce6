import {
  Arg,
  Args,
  ArgsType,
  Authorized,
  Ctx,
  Field,
  FieldResolver,
  Float,
  ID,
  Int,
  Mutation,
  ObjectType,
  Query,
  Resolver,
  Root,
} from "type-graphql";
import { scheduleList } from "../../database/queries/lists/by-name";
import { runList } from "../../database/queries/lists/runs";
import { runningOfSchedule, webhooksOfApp } from "../../database/queries/relations";
import { takeTurn, turnIsOver } from "../../database/turn";
import { createSchedule, deleteSchedule, updateSchedule } from "../../engine/commands/definitions/schedules";
import { upcomingSlots } from "../../engine/schedules/cursor";
import { App, Job, Run, Schedule, Webhook } from "../../entities";
import { about, DateTime, JsonValue, nullable } from "../../entities/fields";
import { checkNewCron, describeCron, parseCron } from "../../rules/cron";
import { checkCount } from "../../rules/input/checks";
import { parseId } from "../../rules/input/ids";
import { tidyCategory } from "../../rules/settings/schedule";
import { CronDialect, Role, RunState } from "../../rules/states/enums";
import type { StepDefinition } from "../../rules/steps/routing";
import { checkTimezone } from "../../rules/time/zone";
import type { Json } from "../../rules/values/json";
import type { Context } from "../context/context";
import { ScheduleInput } from "../inputs/definitions";
import { ScheduleFilter } from "../inputs/filters";
import { appsInScope } from "../lists/scope";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { AppArg, IdArg, InputArg, LocaleArg, NameArg, RevisionArg } from "./args";
import { wholePlan } from "./large-fields";
import { findVisible } from "./node";
import { CronPreview } from "./results";

const [ScheduleConnection, RunConnection] = [connectionOf(Schedule), connectionOf(Run)];
const DEFAULT_TIMES = 5;
const COUNT = nullable("How many times: 5 unless given, 1,000 at most.");

@ObjectType({ simpleResolvers: true, description: "A step as it was defined. A null field takes its default." })
export class Step {
  @Field(() => String)
  name!: string;

  @Field(() => JsonValue, nullable("Laid over the run's params."))
  params!: Json;

  @Field(() => String, nullable("SERIAL: where a success leads."))
  next!: string | null;

  @Field(() => String, nullable("SERIAL: where a failure leads, once its retries are used up."))
  onError!: string | null;

  @Field(() => [String], about("CONCURRENT: the steps that must succeed first."))
  needs!: string[];

  @Field(() => Int, nullable())
  priority!: number | null;

  @Field(() => Int, nullable())
  maxRetries!: number | null;

  @Field(() => Float, nullable())
  retryDelaySeconds!: number | null;
}

@ArgsType()
class PreviewArgs {
  @Field(() => String)
  cron!: string;

  @Field(() => CronDialect, nullable())
  cronDialect?: CronDialect | null;

  @Field(() => String, nullable("Default: UTC."))
  timezone?: string | null;

  @Field(() => DateTime, nullable("Exclusive. Default: now."))
  from?: number | null;

  @Field(() => Int, COUNT)
  count?: number | null;
}

@Resolver()
export class ScheduleRootResolver {
  @Authorized(Role.VIEWER)
  @Query(() => Schedule, nullable())
  schedule(@IdArg() id: string, @Ctx() context: Context) {
    return findVisible(context, Schedule, id);
  }

  @Authorized(Role.VIEWER)
  @Query(() => ScheduleConnection, about("By name."))
  async schedules(
    @Arg("filter", () => ScheduleFilter, nullable()) filter: ScheduleFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    const category = tidyCategory(filter?.category ?? "");
    return keysetPage(context, page, scheduleList(await appsInScope(context, filter?.app), { ...filter, category }));
  }

  @Authorized(Role.VIEWER)
  @Query(() => CronPreview, about("Explains a cron expression and lists its next times, saving nothing."))
  async previewCron(
    @Args(() => PreviewArgs) args: PreviewArgs,
    @LocaleArg() locale: string | null,
    @Ctx() { store }: Context,
  ): Promise<CronPreview> {
    if (turnIsOver()) await takeTurn();
    const spec = { ...args, timezone: checkTimezone("timezone", args.timezone ?? "UTC") };
    checkNewCron(spec.cron, spec.cronDialect);
    const [cron, count] = [parseCron(spec), checkCount("count", args.count ?? DEFAULT_TIMES)];
    const times: number[] = [];
    for (
      let time = cron.next(args.from ?? store.clock.now());
      time !== null && times.length < count;
      time = cron.next(time)
    ) {
      times.push(time);
      if (turnIsOver()) await takeTurn();
    }
    return { description: describeCron(spec, locale), times };
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Schedule, about("Makes a schedule. With no cron, it runs only when triggered."))
  createSchedule(
    @AppArg() app: string,
    @NameArg() name: string,
    @InputArg("input", () => ScheduleInput) input: ScheduleInput,
    @Ctx() { store, caller }: Context,
  ) {
    return createSchedule(store, caller, app, name, input);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => Schedule,
    about("Edits, disables or enables a schedule. It never fires for the past, or alters a run in flight."),
  )
  updateSchedule(
    @IdArg() id: string,
    @InputArg("input", () => ScheduleInput) input: ScheduleInput,
    @RevisionArg() ifRevision: number | null,
    @Ctx() { store, caller }: Context,
  ) {
    return updateSchedule(store, caller, parseId("schedule", id), input, ifRevision);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => ID,
    about("Cancels its open runs and frees its name. Its history stays. Refused while a group refers to it."),
  )
  async deleteSchedule(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return (await deleteSchedule(store, caller, parseId("schedule", id))).nodeId;
  }
}

@Resolver(() => Schedule)
export class ScheduleResolver {
  @FieldResolver(() => App)
  app(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return loaders.get(App, schedule.appId);
  }

  @FieldResolver(() => String, nullable("Its cron, in words."))
  cronDescription(@Root() schedule: Schedule, @LocaleArg() locale: string | null) {
    return schedule.cron === null ? null : describeCron({ ...schedule, cron: schedule.cron }, locale);
  }

  @FieldResolver(() => [Step])
  async steps(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return (await wholePlan(schedule.planId, loaders)).steps;
  }

  @FieldResolver(() => Int)
  async stepCount(@Root() schedule: Schedule, @Ctx() context: Context) {
    return (await this.steps(schedule, context)).length;
  }

  @Authorized(Role.OPERATOR)
  @FieldResolver(() => [Webhook], about("The app's webhooks that follow this schedule. Needs the role OPERATOR."))
  async webhooks(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    const webhooks = await loaders.findAll(Webhook, await loaders.load(webhooksOfApp, schedule.appId));
    return webhooks.filter((webhook) => webhook.follows(schedule.name));
  }

  @FieldResolver(() => [DateTime], about("The next times at which it will start a run, leaving out excluded dates."))
  upcoming(@Root() schedule: Schedule, @Arg("count", () => Int, COUNT) count: number | null) {
    return upcomingSlots(schedule, checkCount("count", count ?? DEFAULT_TIMES));
  }

  @FieldResolver(() => Boolean, about("One of its runs is RUNNING."))
  async running(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return Boolean(await loaders.load(runningOfSchedule, schedule.id));
  }

  @FieldResolver(() => Run, nullable("Its newest run, in any state."))
  lastRun(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return loaders.find(Run, schedule.lastRunId);
  }

  @FieldResolver(() => RunConnection, about("Newest first."))
  runs(
    @Root() schedule: Schedule,
    @Arg("states", () => [RunState], nullable()) states: RunState[] | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return keysetPage(context, page, runList("schedule", [schedule.id], { states }));
  }
}

@Resolver(() => Step)
export class StepResolver {
  @FieldResolver(() => Job, nullable("The job that it runs, unless it runs a schedule."))
  job(@Root() step: StepDefinition, @Ctx() { loaders }: Context) {
    return loaders.find(Job, step.jobId);
  }

  @FieldResolver(() => Schedule, nullable("The child schedule that it runs, unless it runs a job."))
  schedule(@Root() step: StepDefinition, @Ctx() { loaders }: Context) {
    return loaders.find(Schedule, step.scheduleId);
  }
}
