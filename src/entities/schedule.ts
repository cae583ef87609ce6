import { Field, Float, Int, ObjectType } from "type-graphql";
import { Column, Entity } from "typeorm";
import { CronDialect, Execution, MisfirePolicy, OverlapPolicy } from "../rules/states/enums";
import type { Json } from "../rules/values/json";
import { BOOLEAN, INTEGER, JSON_TEXT, orNull, REAL, TEXT, TIME } from "./columns";
import { about, DateTime, JsonValue, nullable, SafeInt } from "./fields";
import { Definition, Node } from "./node";

@Entity("schedules")
@ObjectType({
  implements: Node,
  simpleResolvers: true,
  description: "Steps over jobs and other schedules, started by cron or by hand.",
})
export class Schedule extends Definition {
  get nodeKind() {
    return "schedule" as const;
  }

  @Column(INTEGER)
  appId = 0;

  @Column(INTEGER)
  planId = 0;

  @Field(() => String, nullable("Free text, such as extraction or backup."))
  @Column(orNull(TEXT))
  type: string | null = null;

  @Field(() => String, nullable("A free label to filter by."))
  @Column(orNull(TEXT, "group_name"))
  group: string | null = null;

  @Field(() => String, nullable("A free label to filter by."))
  @Column(orNull(TEXT))
  project: string | null = null;

  @Field(() => String, nullable("A path, such as finance/daily."))
  @Column(orNull(TEXT))
  category: string | null = null;

  @Field(() => Boolean, about("A disabled schedule does not fire, but can be triggered."))
  @Column(BOOLEAN)
  enabled = true;

  @Field(() => String, nullable("Null: it runs only when triggered."))
  @Column(orNull(TEXT))
  cron: string | null = null;

  @Field(() => CronDialect, nullable())
  @Column(orNull(TEXT))
  cronDialect: CronDialect | null = null;

  @Field(() => String, about("The zone of its cron, excluded dates and templates."))
  @Column(TEXT)
  timezone = "UTC";

  @Field(() => DateTime, nullable("No slot fires before this."))
  @Column(orNull(TIME))
  startsAt: number | null = null;

  @Field(() => DateTime, nullable("No slot fires at or after this."))
  @Column(orNull(TIME))
  endsAt: number | null = null;

  @Field(() => [String], about("Days, or ranges of days, on which it does not fire."))
  @Column(JSON_TEXT)
  excludedDates: string[] = [];

  @Field(() => MisfirePolicy)
  @Column(TEXT)
  misfire: MisfirePolicy = "RUN_LATEST";

  @Field(() => OverlapPolicy)
  @Column(TEXT)
  overlap: OverlapPolicy = "SKIP";

  @Field(() => Int, about("Of its tasks, where a step sets none."))
  @Column(INTEGER)
  priority = 50;

  @Field(() => Execution)
  @Column(TEXT)
  execution: Execution = "SERIAL";

  @Field(() => Int, nullable("CONCURRENT: the most steps in flight in one run."))
  @Column(orNull(INTEGER))
  maxParallel: number | null = null;

  @Field(() => Int, nullable("Replaces the job's maxRetries, where a step sets none."))
  @Column(orNull(INTEGER))
  stepMaxRetries: number | null = null;

  @Field(() => Float, nullable("Replaces the job's retry delay, where a step sets none."))
  @Column(orNull(REAL))
  stepRetryDelaySeconds: number | null = null;

  @Field(() => Int, nullable("A run still open after this long raises RUN_OVERDUE."))
  @Column(orNull(INTEGER))
  overdueSeconds: number | null = null;

  @Field(() => Int, about("How long ended runs are kept, with their tasks and logs."))
  @Column(INTEGER)
  retentionDays = 30;

  @Field(() => JsonValue, nullable("Lies under each run's params. Its strings may hold date templates."))
  @Column(orNull(JSON_TEXT))
  params: Json = null;

  @Field(() => JsonValue, nullable("Yours: the gateway only stores it."))
  @Column(orNull(JSON_TEXT))
  metadata: Json = null;

  @Field(() => DateTime, nullable("When one of its runs last changed state."))
  @Column(orNull(TIME))
  lastActiveAt: number | null = null;

  @Field(() => SafeInt, about("Every run that it has had, but for SKIPPED ones."))
  @Column(INTEGER)
  runCount = 0;

  @Column(INTEGER)
  lastRunNumber = 0;

  @Column(orNull(INTEGER))
  lastRunId: number | null = null;

  /** The cursor: the first slot that has not been dealt with. */
  @Column(orNull(TIME))
  nextSlot: number | null = null;

  /** The newest slot that has been dealt with. */
  @Column(orNull(TIME))
  lastSlot: number | null = null;

  /** When to look for slots to fire. Null: not before an edit. */
  @Column(orNull(TIME))
  dueAt: number | null = null;

  @Field(() => DateTime, nullable("The next slot, also while a run is open. Null when none will fire."))
  get nextRunAt(): number | null {
    return this.dueAt === null ? null : this.nextSlot;
  }
}
