import { Field, Float, Int, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { CronDialect, JobMode, MisfirePolicy } from "../rules/states/enums";
import type { Json } from "../rules/values/json";
import { BOOLEAN, INTEGER, JSON_TEXT, orNull, REAL, TEXT, TIME } from "./columns";
import { about, DateTime, JsonValue, nullable } from "./fields";
import { Definition, Node } from "./node";

@Entity("jobs")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "A kind of work, with the rules for making, handing out and retrying its tasks.",
})
export class Job extends Definition {
  get nodeKind() {
    return "job" as const;
  }

  @Column(INTEGER)
  appId = 0;

  @Field(() => String, about("The code in the worker that serves it."))
  @Column(TEXT)
  handler = "";

  @Field(() => JobMode)
  @Column(TEXT)
  mode: JobMode = "MANUAL";

  @Field(() => Boolean, about("A disabled job cuts and hands out nothing, but still accepts work."))
  @Column(BOOLEAN)
  enabled = true;

  @Field(() => String, nullable("The timetable of a TIME or DATA job that has no stepSeconds."))
  @Column(orNull(TEXT))
  cron: string | null = null;

  @Field(() => CronDialect, nullable())
  @Column(orNull(TEXT))
  cronDialect: CronDialect | null = null;

  @Field(() => String, about("The zone of its cron, quiet hours and templates."))
  @Column(TEXT)
  timezone = "UTC";

  @Field(() => Int, nullable("The length of a slot or window."))
  @Column(orNull(INTEGER))
  stepSeconds: number | null = null;

  @Field(() => Int, about("How long a slot or window waits past its time."))
  @Column(INTEGER)
  offsetSeconds = 0;

  @Field(() => MisfirePolicy, about("It applies to TIME jobs. A DATA job cuts every window."))
  @Column(TEXT)
  misfire: MisfirePolicy = "RUN_LATEST";

  @Field(() => DateTime, nullable("Where nextDataTime began."))
  @Column(orNull(TIME))
  startsAt: number | null = null;

  @Field(() => DateTime, nullable("The cursor: the start of the next slot or window to cut."))
  @Column(orNull(TIME))
  nextDataTime: number | null = null;

  @Field(() => DateTime, nullable("Where slots and windows stop, exclusive."))
  @Column(orNull(TIME))
  endsAt: number | null = null;

  @Field(() => DateTime, nullable("Past this, pending tasks expire and no new ones are made."))
  @Column(orNull(TIME))
  deadline: number | null = null;

  @Field(() => [String], about("Times of day, as 22:00-06:00, in which it stands still."))
  @Column(JSON_TEXT)
  quietHours: string[] = [];

  @Column(orNull(INTEGER))
  topicId: number | null = null;

  @Field(() => Int, about("The most messages in a task, and a hint to handlers that page through data."))
  @Column(INTEGER)
  batchSize = 100;

  @Field(() => Int, about("0 to 999; higher is handed out first."))
  @Column(INTEGER)
  priority = 50;

  @Field(() => Int, nullable("The most tasks running at once, across all gateways."))
  @Column(orNull(INTEGER))
  maxConcurrency: number | null = null;

  @Field(() => Int, nullable("This many errors in a row trip the job."))
  @Column(orNull(INTEGER))
  maxConsecutiveErrors: number | null = null;

  @Field(() => Float, nullable("How long a trip lasts before a probe. Null: until resumeJob."))
  @Column(orNull(REAL))
  cooldownSeconds: number | null = 600;

  @Field(() => Int, about("A task fails for good at its error number maxRetries + 1."))
  @Column(INTEGER)
  maxRetries = 10;

  @Field(() => Float, about("The wait after a task's first failure or timeout, and after a defer that names no time."))
  @Column(REAL)
  retryDelaySeconds = 60;

  @Field(() => Float, about("Multiplies the delay at each retry, up to a day."))
  @Column(REAL)
  retryBackoff = 1;

  @Field(() => Float, about("The longest that an attempt may run."))
  @Column(REAL)
  timeoutSeconds = 600;

  @Field(() => Float, about("How long a claim or a heartbeat holds a task."))
  @Column(REAL)
  leaseSeconds = 30;

  @Field(() => Int, nullable("Due work that waits this long with no success raises JOB_IDLE."))
  @Column(orNull(INTEGER))
  maxIdleSeconds: number | null = null;

  @Field(() => Int, about("How long finished tasks are kept."))
  @Column(INTEGER)
  retentionDays = 30;

  @Field(() => JsonValue, nullable("Lies under every task's own payload. Its strings may hold date templates."))
  @Column(orNull(JSON_TEXT))
  payload: Json = null;

  @Field(() => Int, about("Errors since the last success."))
  @Column(INTEGER)
  consecutiveErrors = 0;

  @Field(() => DateTime, nullable("Set while the job is stopped for its errors."))
  @Column(orNull(TIME))
  trippedAt: number | null = null;

  /** While tripped: the last probe or error, from which the cool-down counts. */
  @Column(orNull(TIME))
  coolingSince: number | null = null;

  /** When to look for slots or windows to cut. Null: not before an edit. */
  @Column(orNull(TIME))
  dueAt: number | null = null;

  /** Since when due work has waited with no success. */
  @Column(orNull(TIME))
  waitingSince: number | null = null;
}
