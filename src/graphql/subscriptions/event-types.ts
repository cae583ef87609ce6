import { Float, ID, Int } from "type-graphql";
import { DateTime, NonNull, Nullable, OutputType } from "../../entities";
import { Change, RunState, StepState, TaskState } from "../../rules";

@OutputType()
abstract class LoggedEvent {
  @NonNull(String, "Pass it as after to resume, on any gateway.")
  cursor!: string;
}

@OutputType()
abstract class TimedEvent extends LoggedEvent {
  @NonNull(DateTime)
  at!: number;
}

@OutputType("A task changed state, or reported progress.")
export class TaskEvent extends TimedEvent {
  @NonNull(ID)
  taskId!: string;

  @NonNull(TaskState)
  state!: TaskState;

  @Nullable(TaskState, "Null for a new task. The same as state for progress.")
  previousState!: TaskState | null;

  @NonNull(Int, "Its attempts so far.")
  attempt!: number;

  @Nullable(Float)
  progress!: number | null;
}

@OutputType("A run changed state, or one of its steps did.")
export class RunEvent extends TimedEvent {
  @NonNull(ID)
  runId!: string;

  @NonNull(RunState)
  state!: RunState;

  @Nullable(RunState, "Null for a new run. The same as state for a step's event.")
  previousState!: RunState | null;

  @Nullable(String, "Set on a step's event.")
  step!: string | null;

  @Nullable(StepState)
  stepState!: StepState | null;
}

@OutputType("A handler wrote a line.")
export class LogEvent extends LoggedEvent {}

@OutputType("An app, job, schedule, worker or alert was created, changed or deleted.")
export class ChangeEvent extends TimedEvent {
  @NonNull(Change)
  change!: Change;

  @NonNull(ID)
  nodeId!: string;
}

@OutputType("A topic got messages, or was purged.")
export class TopicEvent extends TimedEvent {}
