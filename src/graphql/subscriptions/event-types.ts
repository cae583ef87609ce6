import { Field, Float, ID, Int } from "type-graphql";
import { about, DateTime, nullable, OutputType } from "../../entities";
import { Change, RunState, StepState, TaskState } from "../../rules";

@OutputType()
abstract class LoggedEvent {
  @Field(() => String, about("Pass it as after to resume, on any gateway."))
  cursor!: string;
}

@OutputType()
abstract class TimedEvent extends LoggedEvent {
  @Field(() => DateTime)
  at!: number;
}

@OutputType("A task changed state, or reported progress.")
export class TaskEvent extends TimedEvent {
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
}

@OutputType("A run changed state, or one of its steps did.")
export class RunEvent extends TimedEvent {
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
}

@OutputType("A handler wrote a line.")
export class LogEvent extends LoggedEvent {}

@OutputType("An app, job, schedule, worker or alert was created, changed or deleted.")
export class ChangeEvent extends TimedEvent {
  @Field(() => Change)
  change!: Change;

  @Field(() => ID)
  nodeId!: string;
}

@OutputType("A topic got messages, or was purged.")
export class TopicEvent extends TimedEvent {}
