import { Field, Float, InputType, Int } from "type-graphql";
import type { WebhookSettings } from "../../engine/alerts/webhooks";
import type { AppSettings } from "../../engine/apps/apps";
import type { KeyInput } from "../../engine/commands/definitions/keys";
import type { JobSettings } from "../../engine/jobs/settings";
import type { ScheduleSettings } from "../../engine/schedules/settings";
import { about, DateTime, JsonValue, nullable } from "../../entities/fields";
import {
  AlertKind,
  CronDialect,
  Execution,
  JobMode,
  MisfirePolicy,
  OverlapPolicy,
  Role,
  RunState,
} from "../../rules/states/enums";
import type { StepDraft } from "../../rules/steps/drafts";
import type { Json } from "../../rules/values/json";

const SETTINGS = about(
  "A field left out keeps its value, or takes its default. Null clears it, or restores the default where it cannot be empty.",
);

@InputType()
abstract class DefinitionInput {
  @Field(() => String, nullable("A label that may change; the name is the lasting key.")) displayName?: string | null;
  @Field(() => String, nullable()) description?: string | null;
  @Field(() => Boolean, nullable("Default: true.")) enabled?: boolean | null;
}

@InputType(SETTINGS)
export class AppInput extends DefinitionInput implements AppSettings {
  @Field(() => String, nullable("A free label.")) category?: string | null;
  @Field(() => String, nullable("Whom to ask about it, as free text.")) owner?: string | null;
}

@InputType()
abstract class TimedInput extends DefinitionInput {
  @Field(() => String, nullable("5, 6 or 7 fields, or a macro. Join several with a semicolon.")) cron?: string | null;
  @Field(
    () => CronDialect,
    nullable("Whose rules the cron follows. Without one it reads as UNIX, and is refused if it is ambiguous."),
  )
  cronDialect?: CronDialect | null;
  @Field(() => String, nullable("An IANA zone. Default: UTC.")) timezone?: string | null;
  @Field(() => MisfirePolicy, nullable("For schedules and TIME jobs. Default: RUN_LATEST."))
  misfire?: MisfirePolicy | null;
  @Field(() => DateTime, nullable("Where its slots or windows stop, exclusive.")) endsAt?: number | null;
  @Field(() => Int, nullable("Of its tasks: 0 to 999, higher first. Default: 50.")) priority?: number | null;
  @Field(() => Int, nullable("How long its history is kept. Default: 30.")) retentionDays?: number | null;
}

@InputType(SETTINGS)
export class JobInput extends TimedInput implements JobSettings {
  @Field(() => String, nullable("The code in the worker that serves it. Default: the job's name.")) handler?:
    string | null;
  @Field(() => JobMode, nullable("Fixed once created. Default: MANUAL.")) mode?: JobMode | null;
  @Field(() => Int, nullable("TIME and DATA jobs take this or cron.")) stepSeconds?: number | null;
  @Field(() => Int, nullable("How long a slot or window waits past its time. Default: 0.")) offsetSeconds?:
    number | null;
  @Field(
    () => DateTime,
    nullable("Where nextDataTime begins; an edit does not move it. Default: now, aligned down to the step."),
  )
  startsAt?: number | null;
  @Field(() => DateTime, nullable("Past this, pending tasks expire and no new ones are made.")) deadline?:
    number | null;
  @Field(() => [String], nullable("Times of day, as 22:00-06:00, in which it stands still.")) quietHours?:
    string[] | null;
  @Field(() => String, nullable("The topic that a MESSAGE job consumes.")) topic?: string | null;
  @Field(() => Int, nullable("The most messages in a task. Default: 100.")) batchSize?: number | null;
  @Field(() => Int, nullable("Default: 1 for TIME and DATA, else no limit.")) maxConcurrency?: number | null;
  @Field(() => Int, nullable("Errors in a row that trip it. Default: 100 for TIME and DATA, else no limit."))
  maxConsecutiveErrors?: number | null;
  @Field(() => Float, nullable("How long a trip lasts. Default: 600. Null: until resumeJob.")) cooldownSeconds?:
    number | null;
  @Field(() => Int, nullable("Default: 10.")) maxRetries?: number | null;
  @Field(() => Float, nullable("Default: 60.")) retryDelaySeconds?: number | null;
  @Field(() => Float, nullable("Multiplies the delay at each retry, up to a day. Default: 1.")) retryBackoff?:
    number | null;
  @Field(() => Float, nullable("The longest that an attempt may run. Default: 600.")) timeoutSeconds?: number | null;
  @Field(() => Float, nullable("How long a claim or a heartbeat holds a task. Default: 30.")) leaseSeconds?:
    number | null;
  @Field(() => Int, nullable("Raises JOB_IDLE. Default: 3,600 for TIME and DATA, else off.")) maxIdleSeconds?:
    number | null;
  @Field(() => JsonValue, nullable("Lies under every task's own payload. Its strings may hold date templates."))
  payload?: Json;
}

@InputType(about("A step runs a job, or a child schedule."))
class StepInput implements StepDraft {
  @Field(() => String, about("Unique in the schedule. Not success, error or suspend.")) name!: string;
  @Field(() => String, nullable("The name of a MANUAL or TIME job in the same app.")) job?: string | null;
  @Field(() => String, nullable("The name of a child schedule, which makes this one a group.")) schedule?:
    string | null;
  @Field(() => JsonValue, nullable("Laid over the run's params. Its strings may hold date templates.")) params?: Json;
  @Field(
    () => String,
    nullable("SERIAL: a step, success or error. Default: the following step, or success after the last."),
  )
  next?: string | null;
  @Field(() => String, nullable("SERIAL: a step, success, error or suspend. Default: error.")) onError?: string | null;
  @Field(() => [String], nullable("CONCURRENT: the steps that must succeed first.")) needs?: string[] | null;
  @Field(() => Int, nullable("Default: the schedule's.")) priority?: number | null;
  @Field(() => Int, nullable("Default: the schedule's stepMaxRetries, else the job's.")) maxRetries?: number | null;
  @Field(() => Float, nullable("Default: the schedule's stepRetryDelaySeconds, else the job's.")) retryDelaySeconds?:
    number | null;
}

@InputType(SETTINGS)
export class ScheduleInput extends TimedInput implements ScheduleSettings {
  @Field(() => String, nullable("Free text, such as extraction or backup.")) type?: string | null;
  @Field(() => String, nullable("A free label to filter by.")) group?: string | null;
  @Field(() => String, nullable("A free label to filter by.")) project?: string | null;
  @Field(() => String, nullable("A path, such as finance/daily.")) category?: string | null;
  @Field(() => DateTime, nullable("No slot fires before this. RUN_ALL catches up from a past one.")) startsAt?:
    number | null;
  @Field(() => [String], nullable("2027-01-01 or 2027-02-06..2027-02-12, in the timezone.")) excludedDates?:
    string[] | null;
  @Field(() => OverlapPolicy, nullable("Default: SKIP.")) overlap?: OverlapPolicy | null;
  @Field(() => Execution, nullable("Default: SERIAL.")) execution?: Execution | null;
  @Field(() => Int, nullable("CONCURRENT: the most steps in flight in one run.")) maxParallel?: number | null;
  @Field(() => Int, nullable("Replaces the job's maxRetries, where a step sets none.")) stepMaxRetries?: number | null;
  @Field(() => Float, nullable("Replaces the job's retry delay, where a step sets none.")) stepRetryDelaySeconds?:
    number | null;
  @Field(() => Int, nullable("A run still open after this long raises RUN_OVERDUE.")) overdueSeconds?: number | null;
  @Field(
    () => [StepInput],
    nullable("At least one, and 500 at most. Runs in flight keep the steps that they began with."),
  )
  steps?: StepInput[] | null;
  @Field(() => JsonValue, nullable("Lies under each run's params. Its strings may hold date templates.")) params?: Json;
  @Field(() => JsonValue, nullable("Yours: the gateway only stores it.")) metadata?: Json;
}

@InputType(SETTINGS)
export class WebhookInput implements WebhookSettings {
  @Field(() => String, nullable("Its host must be in the gateway's --webhook-hosts list.")) url?: string | null;
  @Field(() => Boolean, nullable("Default: true.")) enabled?: boolean | null;
  @Field(() => [AlertKind], nullable("Default: every kind.")) alerts?: AlertKind[] | null;
  @Field(() => [RunState], nullable("Tell it when a run enters one of these. Default: none.")) runStates?:
    RunState[] | null;
  @Field(() => [String], nullable("Only these schedules' runs and run alerts. Default: all.")) schedules?:
    string[] | null;
}

@InputType()
export class ApiKeyInput implements KeyInput {
  @Field(() => String, about("Who or what uses it. Stamps and the audit log show this.")) name!: string;
  @Field(() => Role) role!: Role;
  @Field(() => [String], nullable("The names of its apps, which need not exist yet. Null: all, as ADMIN requires."))
  apps?: string[] | null;
  @Field(() => DateTime, nullable()) expiresAt?: number | null;
}
