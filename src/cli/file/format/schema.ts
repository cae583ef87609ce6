import { z } from "zod";
import * as enums from "../../../rules/states/enums";
import { CONNECTION, HANDLER, HANDLER_KINDS } from "./handler-schema";
import { byName, data, duration, flag, list, mapping, name, number, oneOf, oneOrMore } from "./values";
import { optional, text, time, whole, wholeSeconds, zone } from "./values";

const among = <Word extends string>(words: Record<string, Word>) => oneOf(Object.values(words));
const priority = whole(0, 999);
const enabled = optional(flag, "Left out, it stays as it is, so a pause outlasts an apply.");

const TIMING = {
  cron: optional(text, '5, 6 or 7 fields, or a macro. Quote it: "*/5 * * * *".'),
  cronDialect: optional(
    among(enums.CronDialect),
    "Whose rules the cron follows. Default: UNIX, unless it is ambiguous.",
  ),
  timezone: optional(zone, "An IANA zone. Default: the file's."),
  misfire: optional(among(enums.MisfirePolicy), "What becomes of slots that are missed. Default: RUN_LATEST."),
  endsAt: optional(time, "Where its slots or windows stop, exclusive."),
};

const COMMON = {
  displayName: optional(text.nullable(), "A label that may change."),
  description: optional(text.nullable(), "Free text."),
  enabled,
  priority: optional(priority, "Of its tasks: higher goes first. Default: 50."),
  retentionDays: optional(whole(1), "How long its history is kept. Default: 30."),
};

export const JOB_SETTINGS = {
  mode: optional(among(enums.JobMode), "Where its tasks come from. Fixed once created. Default: MANUAL."),
  handler: optional(name, "The name of the code that serves it. Default: the job's name."),
  ...TIMING,
  step: optional(wholeSeconds, "The length of a slot or window. TIME and DATA jobs take this or cron."),
  offset: optional(wholeSeconds, "How long a slot or window waits past its time. Default: 0s."),
  startsAt: optional(time, "Where a new job's cursor begins. Default: now."),
  deadline: optional(time, "Past this, pending tasks expire and no new ones are made."),
  quietHours: optional(oneOrMore(text), "Times of day, as 22:00-06:00, in which it stands still."),
  topic: optional(name, "The topic that a MESSAGE job consumes."),
  batchSize: optional(whole(1), "The most messages in a task, and the rows in a page of sql. Default: 100."),
  maxConcurrency: optional(whole(1).nullable(), "Null: no limit. Default: 1 for TIME and DATA, else null."),
  maxConsecutiveErrors: optional(whole(1).nullable(), "Errors in a row that trip it. Default: 100 for TIME and DATA."),
  cooldown: optional(duration.nullable(), "How long a trip lasts. Null: until it is resumed. Default: 10m."),
  maxRetries: optional(whole(), "Default: 10."),
  retryDelay: optional(duration, "Default: 1m."),
  retryBackoff: optional(number, "Multiplies the delay at each retry. Default: 1."),
  timeout: optional(duration, "The longest that an attempt may run. Default: 10m."),
  lease: optional(duration, "How long a silent worker keeps a task. Default: 30s."),
  maxIdle: optional(wholeSeconds.nullable(), "Raises JOB_IDLE. Default: 1h for TIME and DATA, else null."),
  payload: optional(data, "Lies under every task's own payload. Its strings may hold date templates."),
  ...COMMON,
};

export const STEP_SETTINGS = {
  name: optional(name, "Unique in the schedule. Default: the name of its job or schedule."),
  job: optional(name, "A MANUAL or TIME job."),
  schedule: optional(name, "A child schedule, which makes this one a group."),
  params: optional(data, "Laid over the run's params."),
  next: optional(text, "SERIAL: a step, success or error. Default: the following step."),
  onError: optional(text, "SERIAL: a step, success, error or suspend. Default: error."),
  needs: optional(oneOrMore(text), "CONCURRENT: the steps that must succeed first."),
  priority: optional(priority, "Default: the schedule's."),
  maxRetries: optional(whole(), "Default: the schedule's stepMaxRetries, else the job's."),
  retryDelay: optional(duration, "Default: the schedule's stepRetryDelay, else the job's."),
};
const STEP = mapping(STEP_SETTINGS);

export const SCHEDULE_SETTINGS = {
  ...TIMING,
  startsAt: optional(time, "No slot fires before this."),
  excludedDates: optional(oneOrMore(text), "2027-01-01, or 2027-02-06..2027-02-12."),
  overlap: optional(among(enums.OverlapPolicy), "What a run does while an earlier one is open. Default: SKIP."),
  execution: optional(among(enums.Execution), "How a run walks its steps. Default: SERIAL."),
  maxParallel: optional(whole(1), "CONCURRENT: the most steps in flight in one run."),
  stepMaxRetries: optional(whole(), "Replaces the job's maxRetries, where a step sets none."),
  stepRetryDelay: optional(duration, "Replaces the job's retryDelay, where a step sets none."),
  overdue: optional(wholeSeconds, "A run still open after this long raises RUN_OVERDUE."),
  params: optional(data, "Lies under each run's params. Its strings may hold date templates."),
  metadata: optional(data, "Yours: the gateway only stores it."),
  type: optional(text, "Free text, such as extraction or backup."),
  group: optional(text, "A free label to filter by."),
  project: optional(text, "A free label to filter by."),
  category: optional(text, "A path, such as finance/daily."),
  ...COMMON,
  steps: list(z.union([STEP, name.transform((job): z.output<typeof STEP> => ({ job }))])).describe(
    "Each is a job's name, or a mapping.",
  ),
};

export const WEBHOOK_SETTINGS = {
  url: text.describe("Its host must be in the gateway's --webhook-hosts list."),
  alerts: optional(oneOrMore(among(enums.AlertKind)), "The kinds of alert that it is told of. Default: all."),
  runStates: optional(oneOrMore(among(enums.RunState)), "It is told when a run enters one of these. Default: none."),
  schedules: optional(oneOrMore(name), "Only these schedules' runs and run alerts. Default: all."),
  enabled,
};

const WORKER = mapping({
  concurrency: optional(whole(1), "The most tasks that it runs at once. Default: 10."),
  grace: optional(duration, "How long a stop lets running tasks finish. Default: 20s."),
  heartbeat: optional(duration, "The longest time before it hears of a cancel or a timeout. Default: 5s."),
});

const section = <T extends z.ZodType>(item: T, description: string) => optional(byName(item).nullable(), description);

export const FILE = mapping({
  app: name.describe("The app that all of this belongs to. It is created if it is missing."),
  jobs: section(mapping({ ...JOB_SETTINGS, ...HANDLER_KINDS }).nullable(), "What can be done, by name."),
  schedules: section(mapping(SCHEDULE_SETTINGS), "Steps over jobs, started by cron or by hand."),
  webhooks: section(mapping(WEBHOOK_SETTINGS), "URLs that are told of alerts and runs."),
  timezone: optional(zone, "The zone of every job and schedule that names none. Default: UTC."),
  handlers: section(HANDLER, "Built-in handlers that jobs name with handler."),
  connections: section(CONNECTION, "The databases that sql handlers name."),
  env: section(text, "Variables for every shell handler."),
  worker: optional(WORKER, "Settings of tickgate worker."),
});

export type FileContents = z.output<typeof FILE>;

export function jsonSchemaText(): string {
  const schema = z.toJSONSchema(FILE, { io: "input", target: "draft-7" });
  const anchors = { "^x-": { description: "Ignored: a place for YAML anchors." } };
  return `${JSON.stringify({ title: "tickgate.yaml", ...schema, patternProperties: anchors }, null, 2)}\n`;
}
