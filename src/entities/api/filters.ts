import { Field, ID, InputType } from "type-graphql";
import { AlertKind, AttemptOutcome, JobMode, RunState, TaskState } from "../../rules";
import { about, DateTime, Optional } from "../base";

const JOB = "A job's name.";
const SCHEDULE = "A schedule's name.";
const SEARCH = "Text in the name, display name or description, in any letter case.";
const STATES = "Events whose state or previousState is one of these: what a live table needs.";
const ENTERED = "Only changes into one of these.";

@InputType()
abstract class AppFilter {
  @Optional(String, "An app's name.")
  app?: string | null;
}

@InputType()
export abstract class Period extends AppFilter {
  @Optional(DateTime, "Created at or after this. An attempt is created as it starts.")
  since?: number | null;

  @Optional(DateTime, "Created before this.")
  until?: number | null;
}

@InputType()
abstract class TaskCriteria extends Period {
  @Optional(String, JOB)
  job?: string | null;

  @Optional(ID)
  backfillId?: string | null;

  @Optional(DateTime, "With a dataTime at or after this.")
  dataFrom?: number | null;

  @Optional(DateTime, "With a dataTime before this.")
  dataTo?: number | null;
}

@InputType()
export class TaskFilter extends TaskCriteria {
  @Optional([TaskState])
  states?: TaskState[] | null;

  @Optional(ID)
  runId?: string | null;

  @Optional(String, "The key that it was enqueued with.")
  key?: string | null;
}

@InputType(about("Picks the tasks to retry or cancel."))
export class BulkTaskFilter extends TaskCriteria {
  @Field(() => String, about("An app's name."))
  declare app: string;

  @Field(() => [TaskState])
  states!: TaskState[];
}

@InputType()
export class AttemptFilter extends Period {
  @Optional(String, JOB)
  job?: string | null;

  @Optional(ID)
  taskId?: string | null;

  @Optional(ID)
  workerId?: string | null;

  @Optional([AttemptOutcome], "FAILED, TIMED_OUT and LOST make the error log.")
  outcomes?: AttemptOutcome[] | null;

  @Optional(String, "The code of its error.")
  errorCode?: string | null;
}

@InputType()
export class JobFilter extends AppFilter {
  @Optional([JobMode])
  modes?: JobMode[] | null;

  @Optional(Boolean)
  enabled?: boolean | null;

  @Optional(String, SEARCH)
  search?: string | null;
}

@InputType()
export class ScheduleFilter extends AppFilter {
  @Optional(Boolean)
  enabled?: boolean | null;

  @Optional(String)
  type?: string | null;

  @Optional(String)
  group?: string | null;

  @Optional(String)
  project?: string | null;

  @Optional(String, "This category and those below it.")
  category?: string | null;

  @Optional(String, SEARCH)
  search?: string | null;
}

@InputType()
export class RunFilter extends Period {
  @Optional(String, SCHEDULE)
  schedule?: string | null;

  @Optional(String, "The key that it was triggered with.")
  key?: string | null;

  @Optional([RunState])
  states?: RunState[] | null;

  @Optional(Boolean, "Either value leaves out SKIPPED runs.")
  reachedEnd?: boolean | null;

  @Optional(Boolean, "True with states: [SUCCEEDED] finds the runs that recovered on the way.")
  hadErrors?: boolean | null;
}

@InputType()
export class AlertFilter extends AppFilter {
  @Optional([AlertKind])
  kinds?: AlertKind[] | null;

  @Optional(Boolean, "True: not yet resolved.")
  open?: boolean | null;
}

@InputType()
export class AuditFilter extends Period {
  @Optional(String, "A mutation's name, or workerLost or jobTripped.")
  action?: string | null;

  @Optional(Boolean)
  success?: boolean | null;
}

@InputType()
export class TaskEventFilter extends AppFilter {
  @Optional(String, JOB)
  job?: string | null;

  @Optional(ID)
  taskId?: string | null;

  @Optional(ID)
  runId?: string | null;

  @Optional([TaskState], STATES)
  states?: TaskState[] | null;

  @Optional([TaskState], ENTERED)
  enteredStates?: TaskState[] | null;
}

@InputType()
export class RunEventFilter extends AppFilter {
  @Optional(String, SCHEDULE)
  schedule?: string | null;

  @Optional(ID)
  runId?: string | null;

  @Optional([RunState], STATES)
  states?: RunState[] | null;

  @Optional([RunState], ENTERED)
  enteredStates?: RunState[] | null;
}
