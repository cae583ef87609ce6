import { Field, Float, Int, ObjectType } from "type-graphql";
import type { BulkOutcome } from "../../engine/commands/tasks/bulk";
import { ApiKey, Task, Webhook } from "../../entities";
import { about, DateTime, nullable, SafeInt } from "../../entities/fields";
import { ReportStatus, TaskState } from "../../rules/states/enums";
import { encodeCursor } from "../paging/cursors";

// The object types that have no table, and no relation to load.

const SECRET = about("This is the only time that it is shown.");

@ObjectType({ simpleResolvers: true })
export class NewApiKey {
  @Field(() => ApiKey)
  apiKey!: ApiKey;

  @Field(() => String, SECRET)
  secret!: string;
}

@ObjectType({ simpleResolvers: true })
export class NewWebhook {
  @Field(() => Webhook)
  webhook!: Webhook;

  @Field(() => String, about("Verifies the requests' signatures. This is the only time that it is shown."))
  secret!: string;
}

@ObjectType({
  simpleResolvers: true,
  description: "What one call of a bulk action did. A call deals with 10,000 at most.",
})
export class BulkResult {
  @Field(() => Int, about("How many were changed."))
  count!: number;

  @Field(() => String, nullable("Set if more remain: pass it as after."))
  next!: string | null;
}

export function bulkResult(list: string, { count, last }: BulkOutcome): BulkResult {
  return { count, next: last === null ? null : encodeCursor(list, { id: last, name: "" }) };
}

@ObjectType({ simpleResolvers: true })
export class PublishResult {
  @Field(() => Int)
  published!: number;

  @Field(() => Int, about("Repeats of a key."))
  dropped!: number;
}

@ObjectType({ simpleResolvers: true })
export class AppendResult {
  @Field(() => Int)
  appended!: number;

  @Field(() => Int, about("Repeats, lines with an unknown token, and lines past an attempt's 10,000."))
  dropped!: number;
}

@ObjectType({ simpleResolvers: true, description: "The right to work on a task, until it expires." })
class Lease {
  @Field(() => String, about("Send it with heartbeats, logs and the report."))
  token!: string;

  @Field(() => DateTime, about("Unless a heartbeat extends it."))
  expiresAt!: number;

  @Field(() => Int, about("The attempt's number."))
  attempt!: number;

  @Field(() => Task)
  task!: Task;
}

@ObjectType({ simpleResolvers: true })
export class Claim {
  @Field(() => [Lease], about("Empty if there was no work."))
  leases!: Lease[];
}

@ObjectType({ simpleResolvers: true })
export class Heartbeat {
  @Field(() => Boolean, about("Whether the worker is enabled."))
  enabled!: boolean;

  @Field(() => [String], about("The tokens that were cancelled, timed out or lost: stop their handlers."))
  stop!: string[];

  @Field(() => DateTime, about("The gateway's time."))
  now!: number;
}

@ObjectType({ simpleResolvers: true })
export class ReportResult {
  @Field(() => ReportStatus)
  status!: ReportStatus;

  @Field(() => TaskState, nullable("Where an accepted report left the task."))
  taskState!: TaskState | null;

  @Field(() => String, nullable("Why the report was not taken as sent."))
  message!: string | null;
}

@ObjectType({ simpleResolvers: true, description: "The attempts that ended in one stretch of time." })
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

@ObjectType({ simpleResolvers: true })
export class CronPreview {
  @Field(() => String, about("The expression in words."))
  description!: string;

  @Field(() => [DateTime], about("Strictly after from. Empty if it never fires."))
  times!: number[];
}

@ObjectType({ simpleResolvers: true, description: "One level of the tree that schedules' categories make." })
export class Category {
  @Field(() => String)
  path!: string;

  @Field(() => Int, about("At this level and below it."))
  scheduleCount!: number;
}
