import { Field, Float, InputType, Int } from "type-graphql";
import type { Trigger } from "../../engine/commands/runs/trigger";
import type { TaskDraft } from "../../engine/commands/tasks/enqueue";
import type { Progress } from "../../engine/commands/tasks/heartbeat";
import type { LogDraft } from "../../engine/commands/tasks/logs";
import type { Report } from "../../engine/commands/tasks/report";
import type { MessageDraft } from "../../engine/topics/publish";
import type { Introduction } from "../../engine/commands/workers/connect";
import { about, DateTime, JsonValue, nullable, SafeInt } from "../../entities/fields";
import { LogLevel, ReportOutcome } from "../../rules/states/enums";
import type { Json } from "../../rules/values/json";
import { JobInput } from "./definitions";

const TOKEN = about("The lease's token.");

@InputType()
export class TaskInput implements TaskDraft {
  @Field(() => JsonValue, nullable("Laid over the job's payload: shallowly, if both are objects."))
  payload?: Json;

  @Field(() => String, nullable("If the job has a task with this key, that task is returned and none is added."))
  key?: string | null;

  @Field(() => Int, nullable("0 to 999, higher first. Default: the job's."))
  priority?: number | null;

  @Field(() => DateTime, nullable("It is not handed out before this. Default: now."))
  runAt?: number | null;
}

@InputType()
export class MessageInput implements MessageDraft {
  @Field(() => String, about("A topic exists from its first use."))
  topic!: string;

  @Field(() => JsonValue)
  payload!: Json;

  @Field(() => String, nullable("Another app that the key covers."))
  app?: string | null;

  @Field(() => String, nullable("A repeat on this topic within 24 hours is dropped."))
  key?: string | null;

  @Field(() => Float, nullable("Give this or availableAt to delay it."))
  delaySeconds?: number | null;

  @Field(() => DateTime, nullable("No task takes it before this. A past time counts as now."))
  availableAt?: number | null;
}

@InputType()
export class RunInput implements Trigger {
  @Field(() => JsonValue, nullable("Laid over the schedule's params, as typed."))
  params?: Json;

  @Field(() => String, nullable("If the schedule has a run with this key, that run is returned and none is added."))
  key?: string | null;

  @Field(() => String, nullable("A label to show with the run."))
  title?: string | null;

  @Field(() => String, nullable("SERIAL: the step to begin with. Default: the first."))
  startAtStep?: string | null;

  @Field(() => DateTime, nullable("The time that templates see. Give a past one to re-run that date. Default: now."))
  scheduledFor?: number | null;
}

@InputType(about("A job by name, with its settings."))
export class JobDeclaration {
  @Field(() => String)
  name!: string;

  @Field(() => JobInput, nullable())
  input?: JobInput | null;
}

@InputType()
export class WorkerInput implements Introduction {
  @Field(() => String, about("The app's name. It is created if missing."))
  app!: string;

  @Field(() => String, about("Unique in the app among processes."))
  instance!: string;

  @Field(() => String, nullable())
  host?: string | null;

  @Field(() => Int, nullable())
  pid?: number | null;

  @Field(() => String, nullable("Of the worker's own code."))
  version?: string | null;

  @Field(() => DateTime, nullable("When the worker's own code was built."))
  builtAt?: number | null;

  @Field(() => [JobDeclaration], nullable("Created where missing. An existing job's settings are left alone."))
  jobs?: JobDeclaration[] | null;
}

@InputType(about("A lease to extend, and what its handler has to say."))
export class LeaseProgress implements Progress {
  @Field(() => String, TOKEN)
  token!: string;

  @Field(() => Float, nullable("0 to 1."))
  progress?: number | null;

  @Field(() => String, nullable("The handler's own word for what it is doing. Cut at 255 bytes."))
  phase?: string | null;

  @Field(() => Int, nullable("The id of the child process that does the work."))
  pid?: number | null;
}

@InputType()
export class LogInput implements LogDraft {
  @Field(() => String, TOKEN)
  token!: string;

  @Field(() => String, about("Cut at 8 KB."))
  message!: string;

  @Field(() => LogLevel, nullable("Default: INFO."))
  level?: LogLevel | null;

  @Field(() => DateTime, nullable("Default: now."))
  at?: number | null;

  @Field(
    () => Int,
    nullable("Counts up from 1 in an attempt. A line that does not is dropped, so a call is safe to repeat."),
  )
  sequence?: number | null;
}

@InputType()
class FailureInput {
  @Field(() => String, nullable("A short word to filter the error log by. Cut at 255 bytes."))
  code?: string | null;

  @Field(() => String, about("Cut at 8 KB."))
  message!: string;

  @Field(() => String, nullable("Cut at 32 KB."))
  stack?: string | null;
}

@InputType(
  about(
    "How an attempt ended. It is never refused for its contents: what cannot be taken fails the task, with the reason.",
  ),
)
export class TaskReport implements Report {
  @Field(() => String, TOKEN)
  token!: string;

  @Field(() => ReportOutcome)
  outcome!: ReportOutcome;

  @Field(() => JsonValue, nullable("256 KB at most."))
  output?: Json;

  @Field(() => FailureInput, nullable("For FAILED."))
  error?: FailureInput | null;

  @Field(() => Boolean, nullable("For FAILED: false ends the task whatever retries it has left. Default: true."))
  retryable?: boolean | null;

  @Field(() => DateTime, nullable("For DEFERRED and FAILED: when to try again. Default: after the retry delay."))
  retryAt?: number | null;

  @Field(() => SafeInt, nullable("Default: the message count, else 1; 0 for DEFERRED and RELEASED."))
  itemsTotal?: number | null;

  @Field(() => SafeInt, nullable("Default: itemsTotal on success, else 0."))
  itemsSucceeded?: number | null;

  @Field(() => String, nullable("The last item dealt with, in the handler's own terms. Cut at 255 bytes."))
  lastKey?: string | null;

  @Field(() => String, nullable("A remark to keep with the attempt. Cut at 8 KB."))
  note?: string | null;

  @Field(() => String, nullable("For a success in a SERIAL run: overrides the step's next."))
  nextStep?: string | null;

  @Field(() => [MessageInput], nullable("For SUCCEEDED: published in the same transaction."))
  publish?: MessageInput[] | null;
}
