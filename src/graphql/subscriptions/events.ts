import { Ctx, Field, FieldResolver, Float, ID, Int, ObjectType, Resolver, Root } from "type-graphql";
import { LogLine, Node, Run, Task, Topic } from "../../entities";
import { about, DateTime, nullable } from "../../entities/fields";
import { formatCursor } from "../../events/cursor";
import type { Event, LogFact, NodeFact, RunFact, TaskFact, TopicFact } from "../../events/event";
import { Change, RunState, StepState, TaskState } from "../../rules/states/enums";
import { formatId, type NodeRef } from "../../rules/input/ids";
import type { Context } from "../context/context";
import { findNode } from "../resolvers/node";

const CURSOR = about("Pass it as after to resume, on any gateway.");
const NOW = nullable("As it is now, which may be later than this event.");

@ObjectType({ simpleResolvers: true, description: "A task changed state, or reported progress." })
export class TaskEvent {
  @Field(() => String, CURSOR)
  cursor!: string;

  @Field(() => DateTime)
  at!: number;

  @Field(() => ID)
  taskId!: string;

  @Field(() => TaskState)
  state!: TaskState;

  @Field(() => TaskState, nullable("Null for a new task. The same as state for progress."))
  previousState!: TaskState | null;

  @Field(() => Int, about("Its attempts so far."))
  attempt!: number;

  @Field(() => Float, nullable())
  progress!: number | null;

  id!: number;
}

export function taskEvent({
  number,
  at,
  id,
  fact: { state, previousState, attempt, progress },
}: Event<TaskFact>): TaskEvent {
  return {
    cursor: formatCursor(number),
    at,
    id,
    taskId: formatId("task", id),
    state,
    previousState,
    attempt,
    progress,
  };
}

@ObjectType({ simpleResolvers: true, description: "A run changed state, or one of its steps did." })
export class RunEvent {
  @Field(() => String, CURSOR)
  cursor!: string;

  @Field(() => DateTime)
  at!: number;

  @Field(() => ID)
  runId!: string;

  @Field(() => RunState)
  state!: RunState;

  @Field(() => RunState, nullable("Null for a new run. The same as state for a step's event."))
  previousState!: RunState | null;

  @Field(() => String, nullable("Set on a step's event."))
  step!: string | null;

  @Field(() => StepState, nullable())
  stepState!: StepState | null;

  id!: number;
}

export function runEvent({
  number,
  at,
  id,
  fact: { state, previousState, step, stepState },
}: Event<RunFact>): RunEvent {
  return { cursor: formatCursor(number), at, id, runId: formatId("run", id), state, previousState, step, stepState };
}

@ObjectType({ simpleResolvers: true, description: "A handler wrote a line." })
export class LogEvent {
  @Field(() => String, CURSOR)
  cursor!: string;

  id!: number;
}

export const logEvent = ({ number, id }: Event<LogFact>): LogEvent => ({ cursor: formatCursor(number), id });

@ObjectType({
  simpleResolvers: true,
  description: "An app, job, schedule, worker or alert was created, changed or deleted.",
})
export class ChangeEvent {
  @Field(() => String, CURSOR)
  cursor!: string;

  @Field(() => DateTime)
  at!: number;

  @Field(() => Change)
  change!: Change;

  @Field(() => ID)
  nodeId!: string;

  ref!: NodeRef;
}

export function changeEvent({ number, at, id, fact: { kind, change } }: Event<NodeFact>): ChangeEvent {
  return { cursor: formatCursor(number), at, change, nodeId: formatId(kind, id), ref: { kind, id } };
}

@ObjectType({ simpleResolvers: true, description: "A topic got messages, or was purged." })
export class TopicEvent {
  @Field(() => String, CURSOR)
  cursor!: string;

  @Field(() => DateTime)
  at!: number;

  id!: number;
}

export const topicEvent = ({ number, at, id }: Event<TopicFact>): TopicEvent => ({
  cursor: formatCursor(number),
  at,
  id,
});

@Resolver(() => TopicEvent)
export class TopicEventResolver {
  @FieldResolver(() => Topic, NOW)
  topic(@Root() event: TopicEvent, @Ctx() { loaders }: Context) {
    return loaders.find(Topic, event.id);
  }
}

@Resolver(() => TaskEvent)
export class TaskEventResolver {
  @FieldResolver(() => Task, NOW)
  task(@Root() event: TaskEvent, @Ctx() { loaders }: Context) {
    return loaders.find(Task, event.id);
  }
}

@Resolver(() => RunEvent)
export class RunEventResolver {
  @FieldResolver(() => Run, NOW)
  run(@Root() event: RunEvent, @Ctx() { loaders }: Context) {
    return loaders.find(Run, event.id);
  }
}

@Resolver(() => LogEvent)
export class LogEventResolver {
  @FieldResolver(() => LogLine)
  line(@Root() event: LogEvent, @Ctx() { loaders }: Context) {
    return loaders.get(LogLine, event.id);
  }
}

@Resolver(() => ChangeEvent)
export class ChangeEventResolver {
  @FieldResolver(() => Node, nullable("As it is now. Null once it is deleted."))
  node(@Root() event: ChangeEvent, @Ctx() context: Context) {
    return findNode(context, event.ref);
  }
}
