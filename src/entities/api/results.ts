import { Field, Float, Int, ObjectType } from "type-graphql";
import { ReportStatus, STEP_SETTINGS, TaskState } from "../../rules";
import { ApiKey } from "../api-key";
import { about, DateTime, nullable, OutputFields, OutputType, SafeInt } from "../base";
import { Task } from "../task";
import { Webhook } from "../webhook";

// The object types that have no table, and no relation to load.

const SECRET = about("This is the only time that it is shown.");

@OutputType()
export class NewApiKey {
  @Field(() => ApiKey)
  apiKey!: ApiKey;

  @Field(() => String, SECRET)
  secret!: string;
}

@OutputType()
export class NewWebhook {
  @Field(() => Webhook)
  webhook!: Webhook;

  @Field(() => String, about("Verifies the requests' signatures. This is the only time that it is shown."))
  secret!: string;
}

@OutputType("What one call of a bulk action did. A call deals with 10,000 at most.")
export class BulkResult {
  @Field(() => Int, about("How many were changed."))
  count!: number;

  @Field(() => String, nullable("Set if more remain: pass it as after."))
  next!: string | null;
}

@OutputType()
export class PublishResult {
  @Field(() => Int)
  published!: number;

  @Field(() => Int, about("Repeats of a key."))
  dropped!: number;
}

@OutputType()
export class AppendResult {
  @Field(() => Int)
  appended!: number;

  @Field(() => Int, about("Repeats, lines with an unknown token, and lines past an attempt's 10,000."))
  dropped!: number;
}

@ObjectType("Lease", { simpleResolvers: true, description: "The right to work on a task, until it expires." })
export class GrantedLease {
  @Field(() => String, about("Send it with heartbeats, logs and the report."))
  token!: string;

  @Field(() => DateTime, about("Unless a heartbeat extends it."))
  expiresAt!: number;

  @Field(() => Int, about("The attempt's number."))
  attempt!: number;

  @Field(() => Task)
  task!: Task;
}

@OutputType()
export class Claim {
  @Field(() => [GrantedLease], about("Empty if there was no work."))
  leases!: GrantedLease[];
}

@OutputType()
export class Heartbeat {
  @Field(() => Boolean, about("Whether the worker is enabled."))
  enabled!: boolean;

  @Field(() => [String], about("The tokens that were cancelled, timed out or lost: stop their handlers."))
  stop!: string[];

  @Field(() => DateTime, about("The gateway's time."))
  now!: number;
}

@OutputType()
export class ReportResult {
  @Field(() => ReportStatus)
  status!: ReportStatus;

  @Field(() => TaskState, nullable("Where an accepted report left the task."))
  taskState!: TaskState | null;

  @Field(() => String, nullable("Why the report was not taken as sent."))
  message!: string | null;
}

@OutputType("The attempts that ended in one stretch of time.")
export class TimelineBucket {
  @Field(() => DateTime)
  start!: number;

  @Field(() => SafeInt)
  succeeded!: number;

  @Field(() => SafeInt, about("Failed, timed out or lost."))
  failed!: number;

  @Field(() => SafeInt, about("The sum of their itemsTotal."))
  items!: number;

  @Field(() => Float, nullable("Their mean duration."))
  meanSeconds!: number | null;
}

@OutputType()
export class CronPreview {
  @Field(() => String, about("The expression in words."))
  description!: string;

  @Field(() => [DateTime], about("Strictly after from. Empty if it never fires."))
  times!: number[];
}

@OutputType("One level of the tree that schedules' categories make.")
export class Category {
  @Field(() => String)
  path!: string;

  @Field(() => Int, about("At this level and below it."))
  scheduleCount!: number;
}

/** Its job and its schedule are relations. */
@OutputType("A step as it was defined. A null field takes its default.")
@OutputFields(STEP_SETTINGS)
export class Step {}
