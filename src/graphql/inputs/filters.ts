import { Field, ID, InputType } from "type-graphql";
import { about, DateTime, nullable } from "../../entities/fields";
import { AlertKind, AttemptOutcome, JobMode, RunState, TaskState } from "../../rules/states/enums";

const APP = nullable("An app's name.");
const JOB = nullable("A job's name.");
const SCHEDULE = nullable("A schedule's name.");
const SEARCH = nullable("Text in the name, display name or description, in any letter case.");
const STATES = nullable("Events whose state or previousState is one of these: what a live table needs.");
const ENTERED = nullable("Only changes into one of these.");

@InputType()
abstract class Period {
  @Field(() => DateTime, nullable("Created at or after this. An attempt is created as it starts."))
  since?: number | null;

  @Field(() => DateTime, nullable("Created before this."))
  until?: number | null;
}

@InputType()
abstract class TaskCriteria extends Period {
  @Field(() => String, JOB)
  job?: string | null;

  @Field(() => ID, nullable())
  backfillId?: string | null;

  @Field(() => DateTime, nullable("With a dataTime at or after this."))
  dataFrom?: number | null;

  @Field(() => DateTime, nullable("With a dataTime before this."))
  dataTo?: number | null;
}

@InputType()
export class TaskFilter extends TaskCriteria {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => [TaskState], nullable())
  states?: TaskState[] | null;

  @Field(() => ID, nullable())
  runId?: string | null;

  @Field(() => String, nullable("The key that it was enqueued with."))
  key?: string | null;
}

@InputType(about("Picks the tasks to retry or cancel."))
export class BulkTaskFilter extends TaskCriteria {
  @Field(() => String, about("An app's name."))
  app!: string;

  @Field(() => [TaskState])
  states!: TaskState[];
}

@InputType()
export class AttemptFilter extends Period {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => String, JOB)
  job?: string | null;

  @Field(() => ID, nullable())
  taskId?: string | null;

  @Field(() => ID, nullable())
  workerId?: string | null;

  @Field(() => [AttemptOutcome], nullable("FAILED, TIMED_OUT and LOST make the error log."))
  outcomes?: AttemptOutcome[] | null;

  @Field(() => String, nullable("The code of its error."))
  errorCode?: string | null;
}

@InputType()
export class JobFilter {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => [JobMode], nullable())
  modes?: JobMode[] | null;

  @Field(() => Boolean, nullable())
  enabled?: boolean | null;

  @Field(() => String, SEARCH)
  search?: string | null;
}

@InputType()
export class ScheduleFilter {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => Boolean, nullable())
  enabled?: boolean | null;

  @Field(() => String, nullable())
  type?: string | null;

  @Field(() => String, nullable())
  group?: string | null;

  @Field(() => String, nullable())
  project?: string | null;

  @Field(() => String, nullable("This category and those below it."))
  category?: string | null;

  @Field(() => String, SEARCH)
  search?: string | null;
}

@InputType()
export class RunFilter extends Period {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => String, SCHEDULE)
  schedule?: string | null;

  @Field(() => String, nullable("The key that it was triggered with."))
  key?: string | null;

  @Field(() => [RunState], nullable())
  states?: RunState[] | null;

  @Field(() => Boolean, nullable("Either value leaves out SKIPPED runs."))
  reachedEnd?: boolean | null;

  @Field(() => Boolean, nullable("True with states: [SUCCEEDED] finds the runs that recovered on the way."))
  hadErrors?: boolean | null;
}

@InputType()
export class AlertFilter {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => [AlertKind], nullable())
  kinds?: AlertKind[] | null;

  @Field(() => Boolean, nullable("True: not yet resolved."))
  open?: boolean | null;
}

@InputType()
export class AuditFilter extends Period {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => String, nullable("A mutation's name, or workerLost or jobTripped."))
  action?: string | null;

  @Field(() => Boolean, nullable())
  success?: boolean | null;
}

@InputType()
export class TaskEventFilter {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => String, JOB)
  job?: string | null;

  @Field(() => ID, nullable())
  taskId?: string | null;

  @Field(() => ID, nullable())
  runId?: string | null;

  @Field(() => [TaskState], STATES)
  states?: TaskState[] | null;

  @Field(() => [TaskState], ENTERED)
  enteredStates?: TaskState[] | null;
}

@InputType()
export class RunEventFilter {
  @Field(() => String, APP)
  app?: string | null;

  @Field(() => String, SCHEDULE)
  schedule?: string | null;

  @Field(() => ID, nullable())
  runId?: string | null;

  @Field(() => [RunState], STATES)
  states?: RunState[] | null;

  @Field(() => [RunState], ENTERED)
  enteredStates?: RunState[] | null;
}
