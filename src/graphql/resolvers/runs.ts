import {
  Arg,
  Args,
  Authorized,
  Ctx,
  Field,
  FieldResolver,
  Int,
  Mutation,
  ObjectType,
  Query,
  Resolver,
  Root,
} from "type-graphql";
import { logList } from "../../database/queries/lists/by-age";
import { runList } from "../../database/queries/lists/runs";
import { cancelRun, resumeRun, retryRun, suspendRun } from "../../engine/commands/runs/control";
import { triggerSchedule } from "../../engine/commands/runs/trigger";
import {
  readFamilies,
  readHistories,
  readVisits,
  stepsOf,
  type HistoryEntry,
  type StepStatus,
} from "../../engine/runs/history";
import { App, Attempt, Failure, LogLine, Run, Schedule, Task } from "../../entities";
import { about, DateTime, nullable } from "../../entities/fields";
import { parseId } from "../../rules/input/ids";
import { Role, StepState } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { RunFilter } from "../inputs/filters";
import { RunInput } from "../inputs/work";
import { appsInScope, namedInApps } from "../lists/scope";
import { connectionOf, Page, PageArgs, pageSize, TwoWayPageArgs } from "../paging/connection";
import { decodeCursor, encodeCursor } from "../paging/cursors";
import { keysetPage } from "../paging/keyset";
import { IdArg, InputArg } from "./args";
import { errorOf, wholePlan } from "./large-fields";
import { findVisible } from "./node";
import { Step } from "./schedules";

@ObjectType({ simpleResolvers: true, description: "Where a step stands in a run, as of its latest visit." })
class RunStep {
  @Field(() => String)
  name!: string;

  @Field(() => StepState)
  state!: StepState;

  @Field(() => Step, about("As it was when the run was created."))
  definition!: Step;
}

@ObjectType({ simpleResolvers: true, description: "One attempt, or one child run, in a run." })
class RunHistoryEntry {
  @Field(() => Int, about("1, 2, 3 in the order that they started."))
  ordering!: number;

  @Field(() => String)
  step!: string;

  @Field(() => String, nullable("SERIAL: where the run went; the same step for a retry; null while open."))
  nextStep!: string | null;

  @Field(() => Boolean, about("The run reached its end here."))
  isEnd!: boolean;

  @Field(() => DateTime)
  startedAt!: number;

  @Field(() => DateTime, nullable())
  endedAt!: number | null;
}

const [RunConnection, HistoryConnection, LogLineConnection] = [
  connectionOf(Run),
  connectionOf(RunHistoryEntry),
  connectionOf(LogLine),
];
const HISTORY_LIST = "history";

@Resolver()
export class RunRootResolver {
  @Authorized(Role.VIEWER)
  @Query(() => Run, nullable())
  run(@IdArg() id: string, @Ctx() context: Context) {
    return findVisible(context, Run, id);
  }

  @Authorized(Role.VIEWER)
  @Query(() => RunConnection, about("Newest first, child runs included."))
  async runs(
    @Arg("filter", () => RunFilter, nullable()) filter: RunFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    const appIds = await appsInScope(context, filter?.app);
    const list =
      filter?.schedule == null
        ? runList("app", appIds ?? (await context.reader.findIds(App, {})), filter ?? {})
        : runList("schedule", await namedInApps(context, Schedule, appIds, filter.schedule), filter);
    return keysetPage(context, page, list);
  }

  @Authorized(Role.WORKER)
  @Mutation(() => Run, about("Makes a run now, whatever enabled, the excluded dates and the end time say."))
  triggerSchedule(
    @IdArg() id: string,
    @InputArg("input", () => RunInput, nullable()) input: RunInput | null,
    @Ctx() { store, caller }: Context,
  ) {
    return triggerSchedule(store, caller, parseId("schedule", id), input ?? {});
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Run, about("Lets the steps in flight finish and starts no more, in its child runs too."))
  suspendRun(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return suspendRun(store, caller, parseId("run", id));
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => Run,
    about(
      "Lets a suspended run, and the suspended runs below it, go on. One that suspended on an error visits that step again.",
    ),
  )
  resumeRun(
    @IdArg() id: string,
    @Arg("atStep", () => String, nullable("SERIAL: go on at this step instead.")) atStep: string | null,
    @Ctx() { store, caller }: Context,
  ) {
    return resumeRun(store, caller, parseId("run", id), atStep ?? null);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => Run,
    about(
      "Reopens a FAILED or CANCELLED root run at the steps that failed or were cancelled, and keeps what succeeded.",
    ),
  )
  retryRun(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return retryRun(store, caller, parseId("run", id));
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => Run, about("Stops a run, its tasks and its child runs. It undoes nothing."))
  cancelRun(@IdArg() id: string, @Ctx() { store, caller }: Context) {
    return cancelRun(store, caller, parseId("run", id));
  }
}

@Resolver(() => Run)
export class RunResolver {
  @FieldResolver(() => Schedule)
  schedule(@Root() run: Run, @Ctx() { loaders }: Context) {
    return loaders.get(Schedule, run.scheduleId);
  }

  @FieldResolver(() => Run, nullable("The group's run that this one is a step of."))
  parent(@Root() run: Run, @Ctx() { loaders }: Context) {
    return loaders.find(Run, run.parentId);
  }

  @FieldResolver(() => [RunStep], about("Where each step stands now."))
  async steps(@Root() run: Run, @Ctx() { loaders }: Context) {
    const [plan, visits] = await Promise.all([wholePlan(run.planId, loaders), loaders.load(readVisits, run)]);
    return stepsOf(run, plan, visits ?? []);
  }

  @FieldResolver(() => HistoryConnection, about("Oldest first."))
  history(@Root() run: Run, @Args(() => PageArgs) page: PageArgs, @Ctx() { loaders }: Context) {
    const from = decodeCursor(HISTORY_LIST, "after", page.after)?.id ?? 0;
    const to = from + pageSize(page);
    const entries = async () => (await loaders.load(readHistories, run)) ?? [];
    return new Page<HistoryEntry>(
      () =>
        entries().then((all) => ({
          nodes: all.slice(from, to),
          hasNextPage: all.length > to,
          hasPreviousPage: from > 0,
        })),
      ({ ordering }) => encodeCursor(HISTORY_LIST, { id: ordering, name: "" }),
      async () => (await entries()).length,
    );
  }

  @FieldResolver(() => LogLineConnection, about("Of its tasks and its child runs' tasks, oldest first."))
  async logs(@Root() run: Run, @Args(() => TwoWayPageArgs) page: TwoWayPageArgs, @Ctx() context: Context) {
    const family = (await context.loaders.load(readFamilies, run)) ?? [];
    return keysetPage(context, page, logList("run", family));
  }
}

@Resolver(() => RunStep)
export class RunStepResolver {
  @FieldResolver(() => Task, nullable())
  task(@Root() step: StepStatus, @Ctx() { loaders }: Context) {
    return loaders.find(Task, step.taskId);
  }

  @FieldResolver(() => Run, nullable())
  childRun(@Root() step: StepStatus, @Ctx() { loaders }: Context) {
    return loaders.find(Run, step.childRunId);
  }
}

@Resolver(() => RunHistoryEntry)
export class RunHistoryResolver {
  @FieldResolver(() => Task, nullable())
  task(@Root() entry: HistoryEntry, @Ctx() { loaders }: Context) {
    return loaders.find(Task, entry.taskId);
  }

  @FieldResolver(() => Attempt, nullable("It has the host and the process id that did the work."))
  attempt(@Root() entry: HistoryEntry, @Ctx() { loaders }: Context) {
    return loaders.find(Attempt, entry.attemptId);
  }

  @FieldResolver(() => Run, nullable())
  childRun(@Root() entry: HistoryEntry, @Ctx() { loaders }: Context) {
    return loaders.find(Run, entry.childRunId);
  }

  @FieldResolver(() => Failure, nullable("The attempt's, or the child run's."))
  async error(@Root() entry: HistoryEntry, @Ctx() context: Context) {
    const { loaders } = context;
    const attempt = await this.attempt(entry, context);
    if (attempt) return errorOf(attempt, loaders);
    const child = await this.childRun(entry, context);
    return child && loaders.large(child, "error");
  }
}
