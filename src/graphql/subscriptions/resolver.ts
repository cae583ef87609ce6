import {
  Args,
  ArgsType,
  Authorized,
  Ctx,
  Field,
  ID,
  Query,
  Resolver,
  Root,
  Subscription,
  type SubscribeResolverData,
} from "type-graphql";
import { about, nullable } from "../../entities/fields";
import type { Event, LogFact, NodeFact, RunFact, TaskFact, TopicFact } from "../../events/event";
import { follow, type EventFilter } from "../../events/follow";
import { Role } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { RunEventFilter, TaskEventFilter } from "../inputs/filters";
import {
  ChangeEvent,
  changeEvent,
  LogEvent,
  logEvent,
  RunEvent,
  runEvent,
  TaskEvent,
  taskEvent,
  TopicEvent,
  topicEvent,
} from "./events";
import { logFilter, nodeFilter, runFilter, taskFilter, topicFilter } from "./filters";

@ArgsType()
class ResumeArgs {
  @Field(() => String, nullable("An event's cursor, or eventCursor, to resume from. Without it: from now."))
  after?: string | null;
}

@ArgsType()
class TaskArgs extends ResumeArgs {
  @Field(() => TaskEventFilter, nullable())
  filter?: TaskEventFilter | null;
}

@ArgsType()
class RunArgs extends ResumeArgs {
  @Field(() => RunEventFilter, nullable())
  filter?: RunEventFilter | null;
}

@ArgsType()
class LogArgs extends ResumeArgs {
  @Field(() => ID, nullable())
  taskId?: string | null;

  @Field(() => ID, nullable("The lines of this run's tasks, and of its child runs'."))
  runId?: string | null;
}

@ArgsType()
class NodeArgs extends ResumeArgs {
  @Field(() => String, nullable("An app's name."))
  app?: string | null;
}

/** The source yields pages of events, which the pipeline executes together so that their loaders batch. */
function source<A extends ResumeArgs>(description: string, filterFor: (context: Context, args: A) => EventFilter) {
  const subscribe = async ({ context, args }: SubscribeResolverData<unknown, A, Context>) => {
    const filter = filterFor(context, args);
    return follow(context.tail, await context.tail.positionOf(args.after), filter, context.signal());
  };
  return { description, subscribe };
}

@Resolver()
export class SubscriptionResolver {
  @Authorized(Role.VIEWER)
  @Query(
    () => String,
    about("Read before the other fields of its operation: subscribe from it, and miss nothing that they do not show."),
  )
  eventCursor(@Ctx() context: Context) {
    return context.eventCursor;
  }

  @Authorized(Role.VIEWER)
  @Subscription(
    () => TaskEvent,
    source<TaskArgs>("Tasks' changes of state, and their progress.", (context, { filter }) =>
      taskFilter(context, filter ?? {}),
    ),
  )
  taskUpdated(@Root() event: Event<TaskFact>, @Args(() => TaskArgs) _args: TaskArgs) {
    return taskEvent(event);
  }

  @Authorized(Role.VIEWER)
  @Subscription(
    () => RunEvent,
    source<RunArgs>("Runs' and their steps' changes of state.", (context, { filter }) =>
      runFilter(context, filter ?? {}),
    ),
  )
  runUpdated(@Root() event: Event<RunFact>, @Args(() => RunArgs) _args: RunArgs) {
    return runEvent(event);
  }

  @Authorized(Role.VIEWER)
  @Subscription(
    () => LogEvent,
    source<LogArgs>(
      "Log lines, as handlers write them. With neither taskId nor runId: all that the key covers.",
      logFilter,
    ),
  )
  logAppended(@Root() event: Event<LogFact>, @Args(() => LogArgs) _args: LogArgs) {
    return logEvent(event);
  }

  @Authorized(Role.VIEWER)
  @Subscription(
    () => ChangeEvent,
    source<NodeArgs>("Changes to apps, jobs, schedules, workers and alerts.", (context, { app }) =>
      nodeFilter(context, app),
    ),
  )
  nodeChanged(@Root() event: Event<NodeFact>, @Args(() => NodeArgs) _args: NodeArgs) {
    return changeEvent(event);
  }

  @Authorized(Role.VIEWER)
  @Subscription(
    () => TopicEvent,
    source<NodeArgs>(
      "Topics that get messages or are purged. Taking messages shows as a task's event.",
      (context, { app }) => topicFilter(context, app),
    ),
  )
  topicUpdated(@Root() event: Event<TopicFact>, @Args(() => NodeArgs) _args: NodeArgs) {
    return topicEvent(event);
  }
}
