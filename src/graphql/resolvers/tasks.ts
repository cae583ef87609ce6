import {
  Arg,
  Args,
  ArgsType,
  Authorized,
  Ctx,
  Field,
  FieldResolver,
  ID,
  Int,
  Mutation,
  Query,
  Resolver,
  Root,
} from "type-graphql";
import { logList } from "../../database/queries/lists/by-age";
import { attemptsOfTask, messagesOfTask } from "../../database/queries/relations";
import { cancelTasks, retryTasks } from "../../engine/commands/tasks/bulk";
import { checkEnqueue } from "../../engine/commands/tasks/enqueue";
import { readInputs } from "../../engine/runs/history";
import { App, Attempt, Job, LogLine, Message, Run, Task, Worker } from "../../entities";
import { about, JsonValue, nullable } from "../../entities/fields";
import { Role } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { AttemptFilter, BulkTaskFilter, TaskFilter } from "../inputs/filters";
import { TaskInput } from "../inputs/work";
import { BULK_LIST, filteredAttempts, filteredTasks, selectionOf, type BulkArgs } from "../lists/tasks";
import { connectionOf, PageArgs, TwoWayPageArgs } from "../paging/connection";
import { keysetPage } from "../paging/keyset";
import { AppArg, IdArg, InputArg } from "./args";
import { findVisible } from "./node";
import { bulkResult, BulkResult } from "./results";

const [TaskConnection, AttemptConnection, LogLineConnection] = [
  connectionOf(Task),
  connectionOf(Attempt),
  connectionOf(LogLine),
];

@ArgsType()
class BulkTaskArgs implements BulkArgs {
  @Field(() => [ID], nullable("Give these or a filter. An id that is unknown, or in another state, is not counted."))
  ids?: string[] | null;

  @Field(() => BulkTaskFilter, nullable())
  filter?: BulkTaskFilter | null;

  @Field(() => String, nullable("The next of the call before."))
  after?: string | null;
}

@Resolver()
export class TaskRootResolver {
  @Authorized(Role.VIEWER)
  @Query(() => Task, nullable())
  task(@IdArg() id: string, @Ctx() context: Context) {
    return findVisible(context, Task, id);
  }

  @Authorized(Role.VIEWER)
  @Query(() => TaskConnection, about("Newest first."))
  tasks(
    @Arg("filter", () => TaskFilter, nullable()) filter: TaskFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return filteredTasks(context, page, filter ?? {});
  }

  @Authorized(Role.VIEWER)
  @Query(() => AttemptConnection, about("Newest first. Filtered by outcome, this is the error log."))
  async attempts(
    @Arg("filter", () => AttemptFilter, nullable()) filter: AttemptFilter | null,
    @Args(() => PageArgs) page: PageArgs,
    @Ctx() context: Context,
  ) {
    return keysetPage(context, page, await filteredAttempts(context, filter ?? {}));
  }

  @Authorized(Role.WORKER)
  @Mutation(() => [Task], about("Adds tasks to a MANUAL or TIME job: all or none, returned in the order given."))
  async enqueueTasks(
    @AppArg() app: string,
    @Arg("job", () => String, about("The job's name.")) job: string,
    @InputArg("tasks", () => [TaskInput], about("1,000 at most.")) tasks: TaskInput[],
    @Ctx() { engine, caller }: Context,
  ) {
    return engine.enqueues.submit(await checkEnqueue({ caller, app, job, tasks }), tasks.length);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(
    () => BulkResult,
    about("Reopens finished tasks, succeeded ones too, with a new retry budget. A run's tasks take retryRun."),
  )
  async retryTasks(@Args(() => BulkTaskArgs) args: BulkTaskArgs, @Ctx() context: Context) {
    return bulkResult(BULK_LIST, await retryTasks(context.store, context.caller, await selectionOf(context, args)));
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => BulkResult, about("Cancels open tasks at once, and gives up a DATA job's failed or expired windows."))
  async cancelTasks(@Args(() => BulkTaskArgs) args: BulkTaskArgs, @Ctx() context: Context) {
    return bulkResult(BULK_LIST, await cancelTasks(context.store, context.caller, await selectionOf(context, args)));
  }
}

/** `schema.ts` calls the fields of a claim directly, so no middleware or `@Authorized` applies to those. */
@Resolver(() => Task)
export class TaskResolver {
  @FieldResolver()
  payload(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.large(task, "payload");
  }

  @FieldResolver()
  output(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.large(task, "output");
  }

  @FieldResolver(() => App)
  app(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.get(App, task.appId);
  }

  @FieldResolver(() => Job)
  job(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.ready(Job, task.jobId) ?? loaders.get(Job, task.jobId);
  }

  @FieldResolver(() => Run, nullable())
  run(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.find(Run, task.runId);
  }

  @FieldResolver(
    () => JsonValue,
    nullable("In a run: the outputs of the steps that had succeeded when this one began, by step name."),
  )
  inputs(@Root() task: Task, @Ctx() { loaders }: Context) {
    return task.runId === null ? null : loaders.load(readInputs, task);
  }

  @FieldResolver(() => [Message], about("A MESSAGE job's batch, oldest first."))
  messages(@Root() task: Task, @Ctx() { loaders }: Context) {
    return task.messageCount === 0
      ? []
      : loaders.load(messagesOfTask, task.id).then((ids) => loaders.findAll(Message, ids));
  }

  @FieldResolver(() => Int, about("The job's: how many rows or messages to deal with at a time."))
  async batchSize(@Root() task: Task, @Ctx() { loaders }: Context) {
    return (await loaders.get(Job, task.jobId)).batchSize;
  }

  @FieldResolver(() => [Attempt], about("Oldest first; the newest 100 at most."))
  async attempts(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.findAll(Attempt, await loaders.load(attemptsOfTask, task.id));
  }

  @FieldResolver(() => Attempt, nullable())
  async lastAttempt(@Root() task: Task, @Ctx() { loaders }: Context) {
    return loaders.find(Attempt, (await loaders.load(attemptsOfTask, task.id))?.at(-1) ?? null);
  }

  @FieldResolver(() => LogLineConnection, about("Of all its attempts, oldest first."))
  logs(@Root() task: Task, @Args(() => TwoWayPageArgs) page: TwoWayPageArgs, @Ctx() context: Context) {
    return keysetPage(context, page, logList("task", [task.id]));
  }
}

@Resolver(() => Attempt)
export class AttemptResolver {
  @FieldResolver(() => Task)
  task(@Root() attempt: Attempt, @Ctx() { loaders }: Context) {
    return loaders.get(Task, attempt.taskId);
  }

  @FieldResolver(() => Worker, nullable("Null once the worker is pruned. instance, host, pid and ip stay."))
  worker(@Root() attempt: Attempt, @Ctx() { loaders }: Context) {
    return loaders.find(Worker, attempt.workerId);
  }
}
