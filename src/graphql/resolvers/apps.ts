import { Arg, Args, Authorized, Ctx, FieldResolver, ID, Int, Mutation, Query, Resolver, Root } from "type-graphql";
import { IsNull, Not } from "typeorm";
import { appList, jobList, scheduleList, topicList, workerList } from "../../database/queries/lists/by-name";
import {
  categoriesOfApp,
  jobByName,
  jobCountOfApp,
  messageCountOfApp,
  nameKey,
  scheduleByName,
  topicByName,
  webhooksOfApp,
} from "../../database/queries/relations";
import { visible } from "../../engine/access/lookup";
import { rewindApp } from "../../engine/commands/clock/rewind";
import { createApp, deleteApp, updateApp } from "../../engine/commands/definitions/apps";
import { App, Job, Schedule, Topic, Webhook, Worker } from "../../entities";
import { about, nullable, SafeInt } from "../../entities/fields";
import { checkCount } from "../../rules/input/checks";
import { parseId } from "../../rules/input/ids";
import { Role } from "../../rules/states/enums";
import { idsOf } from "../../rules/values/lists";
import type { Context } from "../context/context";
import { AppInput } from "../inputs/definitions";
import { connectionOf, PageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { IdArg, InputArg, LookupArg, NameArg, RevisionArg } from "./args";
import { Category } from "./results";

const AppConnection = connectionOf(App);
const JobConnection = connectionOf(Job);
const ScheduleConnection = connectionOf(Schedule);
const TopicConnection = connectionOf(Topic);
const WorkerConnection = connectionOf(Worker);

@Resolver(() => App)
export class AppResolver {
  @Authorized(Role.VIEWER)
  @Query(() => App, nullable("An app, by its name."))
  async app(@LookupArg() name: string, @Ctx() { reader, caller }: Context) {
    return visible(caller, await reader.findOne(App, { name, tombstone: 0 }));
  }

  @Authorized(Role.VIEWER)
  @Query(() => AppConnection, about("The apps that the key covers, by name."))
  apps(@Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, appList(context.caller.key.appIds));
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => App, about("Makes an app. A connecting worker can do so too."))
  createApp(
    @NameArg() name: string,
    @InputArg("input", () => AppInput, nullable()) input: AppInput | null,
    @Ctx() { store, caller }: Context,
  ) {
    return createApp(store, caller, name, input ?? {});
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => App, about("Edits, disables or enables an app."))
  updateApp(
    @IdArg() id: string,
    @InputArg("input", () => AppInput) input: AppInput,
    @RevisionArg() ifRevision: number | null,
    @Ctx() { store, caller }: Context,
  ) {
    return updateApp(store, caller, parseId("app", id), input, ifRevision);
  }

  @Authorized(Role.ADMIN)
  @Mutation(() => ID, about("Deletes an app that has no jobs or schedules left, and takes its name off every key."))
  async deleteApp(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return (await deleteApp(store, caller, parseId("app", id))).nodeId;
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => App,
    about("Brings schedules and jobs that a wrong clock left ahead back to now. What fired early fires again."),
  )
  rewindApp(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return rewindApp(store, caller, parseId("app", id));
  }

  @FieldResolver(() => Int)
  async jobCount(@Root() app: App, @Ctx() { loaders }: Context) {
    return (await loaders.load(jobCountOfApp, app.id)) ?? 0;
  }

  @FieldResolver(() => SafeInt, about("The sum of its topics' messageCount."))
  async messageCount(@Root() app: App, @Ctx() { loaders }: Context) {
    return (await loaders.load(messageCountOfApp, app.id)) ?? 0;
  }

  @FieldResolver(() => Job, nullable())
  async job(@Root() app: App, @LookupArg() name: string, @Ctx() { loaders }: Context) {
    return loaders.find(Job, (await loaders.load(jobByName, nameKey(app.id, name))) ?? null);
  }

  @FieldResolver(() => Schedule, nullable())
  async schedule(@Root() app: App, @LookupArg() name: string, @Ctx() { loaders }: Context) {
    return loaders.find(Schedule, (await loaders.load(scheduleByName, nameKey(app.id, name))) ?? null);
  }

  @FieldResolver(() => Topic, nullable())
  async topic(@Root() app: App, @LookupArg() name: string, @Ctx() { loaders }: Context) {
    return loaders.find(Topic, (await loaders.load(topicByName, nameKey(app.id, name))) ?? null);
  }

  @FieldResolver(() => JobConnection, about("By name."))
  jobs(@Root() app: App, @Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, jobList([app.id]));
  }

  @FieldResolver(() => ScheduleConnection, about("By name."))
  schedules(@Root() app: App, @Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, scheduleList([app.id]));
  }

  @FieldResolver(() => [Schedule], about("Its schedules that have a nextRunAt, the soonest first."))
  async nextSchedules(
    @Root() app: App,
    @Arg("count", () => Int, nullable("How many: 10 unless given, 1,000 at most.")) count: number | null,
    @Ctx() { reader, loaders }: Context,
  ) {
    const next = await reader.find(Schedule, {
      select: { id: true },
      where: { appId: app.id, tombstone: 0, dueAt: Not(IsNull()) },
      order: { nextSlot: "ASC", id: "ASC" },
      take: checkCount("count", count ?? 10),
    });
    return loaders.findAll(Schedule, idsOf(next));
  }

  @FieldResolver(() => TopicConnection, about("By name."))
  topics(@Root() app: App, @Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, topicList(app.id));
  }

  @FieldResolver(() => WorkerConnection, about("By instance name."))
  workers(
    @Root() app: App,
    @Arg("online", () => Boolean, nullable()) online: boolean | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return keysetPage(context, page, workerList(app.id, online));
  }

  @Authorized(Role.OPERATOR)
  @FieldResolver(() => [Webhook], about("By name. Needs the role OPERATOR."))
  async webhooks(@Root() app: App, @Ctx() { loaders }: Context) {
    return loaders.findAll(Webhook, await loaders.load(webhooksOfApp, app.id));
  }

  @FieldResolver(() => [Category], about("Every level of its schedules' categories, each before those below it."))
  async scheduleCategories(@Root() app: App, @Ctx() { loaders }: Context): Promise<Category[]> {
    return [...((await loaders.load(categoriesOfApp, app.id)) ?? [])].map(([path, scheduleCount]) => ({
      path,
      scheduleCount,
    }));
  }
}
