import { Field, Float, InputType, Int } from "type-graphql";
import { LogLevel, ReportOutcome, type Json } from "../../rules";
import { about, DateTime, JsonValue, Optional, SafeInt } from "../base";
import { JobInput } from "./definition-inputs";

const TOKEN = about("The lease's token.");

@InputType()
export class TaskInput {
  @Optional(JsonValue, "Laid over the job's payload: shallowly, if both are objects.")
  payload?: Json;

  @Optional(String, "If the job has a task with this key, that task is returned and none is added.")
  key?: string | null;

  @Optional(Int, "0 to 999, higher first. Default: the job's.")
  priority?: number | null;

  @Optional(DateTime, "It is not handed out before this. Default: now.")
  runAt?: number | null;
}

@InputType()
export class MessageInput {
  @Field(() => String, about("A topic exists from its first use."))
  topic!: string;

  @Field(() => JsonValue)
  payload!: Json;

  @Optional(String, "Another app that the key covers.")
  app?: string | null;

  @Optional(String, "A repeat on this topic within 24 hours is dropped.")
  key?: string | null;

  @Optional(Float, "Give this or availableAt to delay it.")
  delaySeconds?: number | null;

  @Optional(DateTime, "No task takes it before this. A past time counts as now.")
  availableAt?: number | null;
}

@InputType()
export class RunInput {
  @Optional(JsonValue, "Laid over the schedule's params, as typed.")
  params?: Json;

  @Optional(String, "If the schedule has a run with this key, that run is returned and none is added.")
  key?: string | null;

  @Optional(String, "A label to show with the run.")
  title?: string | null;

  @Optional(String, "SERIAL: the step to begin with. Default: the first.")
  startAtStep?: string | null;

  @Optional(DateTime, "The time that templates see. Give a past one to re-run that date. Default: now.")
  scheduledFor?: number | null;
}

@InputType(about("A job by name, with its settings."))
export class JobDeclaration {
  @Field(() => String)
  name!: string;

  @Optional(JobInput)
  input?: JobInput | null;
}

@InputType()
export class WorkerInput {
  @Field(() => String, about("The app's name. It is created if missing."))
  app!: string;

  @Field(() => String, about("Unique in the app among processes."))
  instance!: string;

  @Optional(String)
  host?: string | null;

  @Optional(Int)
  pid?: number | null;

  @Optional(String, "Of the worker's own code.")
  version?: string | null;

  @Optional(DateTime, "When the worker's own code was built.")
  builtAt?: number | null;

  @Optional([JobDeclaration], "Created where missing. An existing job's settings are left alone.")
  jobs?: JobDeclaration[] | null;
}

@InputType(about("A lease to extend, and what its handler has to say."))
export class LeaseProgress {
  @Field(() => String, TOKEN)
  token!: string;

  @Optional(Float, "0 to 1.")
  progress?: number | null;

  @Optional(String, "The handler's own word for what it is doing. Cut at 255 bytes.")
  phase?: string | null;

  @Optional(Int, "The id of the child process that does the work.")
  pid?: number | null;
}

@InputType()
export class LogInput {
  @Field(() => String, TOKEN)
  token!: string;

  @Field(() => String, about("Cut at 8 KB."))
  message!: string;

  @Optional(LogLevel, "Default: INFO.")
  level?: LogLevel | null;

  @Optional(DateTime, "Default: now.")
  at?: number | null;

  @Optional(Int, "Counts up from 1 in an attempt. A line that does not is dropped, so a call is safe to repeat.")
  sequence?: number | null;
}

@InputType()
class FailureInput {
  @Optional(String, "A short word to filter the error log by. Cut at 255 bytes.")
  code?: string | null;

  @Field(() => String, about("Cut at 8 KB."))
  message!: string;

  @Optional(String, "Cut at 32 KB.")
  stack?: string | null;
}

@InputType(
  about(
    "How an attempt ended. It is never refused for its contents: what cannot be taken fails the task, with the reason.",
  ),
)
export class TaskReport {
  @Field(() => String, TOKEN)
  token!: string;

  @Field(() => ReportOutcome)
  outcome!: ReportOutcome;

  @Optional(JsonValue, "256 KB at most.")
  output?: Json;

  @Optional(FailureInput, "For FAILED.")
  error?: FailureInput | null;

  @Optional(Boolean, "For FAILED: false ends the task whatever retries it has left. Default: true.")
  retryable?: boolean | null;

  @Optional(DateTime, "For DEFERRED and FAILED: when to try again. Default: after the retry delay.")
  retryAt?: number | null;

  @Optional(SafeInt, "Default: the message count, else 1; 0 for DEFERRED and RELEASED.")
  itemsTotal?: number | null;

  @Optional(SafeInt, "Default: itemsTotal on success, else 0.")
  itemsSucceeded?: number | null;

  @Optional(String, "The last item dealt with, in the handler's own terms. Cut at 255 bytes.")
  lastKey?: string | null;

  @Optional(String, "A remark to keep with the attempt. Cut at 8 KB.")
  note?: string | null;

  @Optional(String, "For a success in a SERIAL run: overrides the step's next.")
  nextStep?: string | null;

  @Optional([MessageInput], "For SUCCEEDED: published in the same transaction.")
  publish?: MessageInput[] | null;
}
