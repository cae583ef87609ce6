import { join, raw, sql, useIndex, type Sql } from "../../database/sql";
import type { EntityClass } from "../../database/table";
import {
  Alert,
  AuditEntry,
  Backfill,
  Job,
  MessageKey,
  Plan,
  Schedule,
  WebhookCall,
  Worker,
  type Row,
  type TallySubject,
} from "../../entities";
import { pruneEvents } from "../../events/event-log";
import { DAY, HOUR, MINUTE, SECOND } from "../../rules/time/durations";
import { RunState } from "../../rules/states/enums";
import { formatId } from "../../rules/input/ids";
import { pruneGateways } from "../gateways";
import type { Store } from "../store";
import type { Tx } from "../tx";
import { pruneRuns, pruneTasks } from "./history";

export interface RetentionSettings {
  auditDays: number;
  alertDays: number;
  workerDays: number;
  eventHours: number;
}

const BATCH = 1000;
/** A clock that is far ahead makes everything look old, so there is time to correct it. */
const PAUSE_AFTER_CLOCK_JUMP = HOUR;
const WEBHOOK_CALL_DAYS = 7;
const TIMELINE_DAYS = new Map([
  [SECOND, 1],
  [MINUTE, 31],
  [HOUR, 400],
]);

/** Deletes the rows that meet the condition, a batch at a time. `along` deletes what belongs to them. */
async function* pruneWhere<T extends Row>(
  store: Store,
  entity: EntityClass<T>,
  condition: Sql,
  along?: (tx: Tx, ids: number[]) => Promise<void>,
) {
  const from = sql`SELECT id FROM ${raw(store.reader.table(entity).name)} WHERE ${condition}`;
  for (;;) {
    const found = await store.reader.values(sql`${from} LIMIT ${BATCH}`);
    if (found.length === 0) return;
    await store.transact(async (tx) => {
      await tx.lock(entity, found, "exclusive", ["id"]);
      const ids = await tx.values(sql`${from} AND id IN ${found}`);
      await along?.(tx, ids);
      await tx.delete(entity, ids);
    });
    yield;
  }
}

const withTallies =
  (...subjects: TallySubject[]) =>
  async (tx: Tx, ids: number[]) => {
    await tx.run(sql`DELETE FROM tallies WHERE subject IN ${subjects} AND subject_id IN ${ids}`);
  };

async function* pruneTimeline({ db, reader }: Store, now: number) {
  for (const [grain, days] of TIMELINE_DAYS) {
    const old = sql`FROM timeline_cells WHERE grain_ms = ${grain} AND starts_at < ${now - days * DAY}`;
    for (let more = (await reader.value(sql`SELECT 1 ${old} LIMIT 1`)) !== null; more; yield) {
      const upTo = await reader.value(sql`SELECT starts_at ${old} ORDER BY starts_at LIMIT 1 OFFSET ${BATCH}`);
      await db.write((session) => session.run(sql`DELETE ${old} AND starts_at <= ${upTo ?? now}`));
      more = upTo !== null;
    }
  }
}

type Phases = Record<string, () => AsyncGenerator<void>>;

/** Deleted jobs and schedules, and superseded plans, go once no history refers to them. */
function definitionPhases(store: Store, now: number): Phases {
  const pastRetention = sql`tombstone > 0 AND deleted_at + retention_days * ${DAY} < ${now}`;
  const noTasks = (subject: string, id: string) =>
    sql`COALESCE((SELECT SUM(pending + running + succeeded + failed + cancelled + expired) FROM tallies WHERE subject = ${subject} AND subject_id = ${raw(id)}), 0) = 0`;
  const oldBackfill = sql`due_at IS NULL AND ${noTasks("BACKFILL", "backfills.id")}
    AND created_at + (SELECT retention_days FROM jobs WHERE id = backfills.job_id) * ${DAY} < ${now}`;
  const unusedJob = sql`${pastRetention} AND NOT EXISTS (SELECT 1 FROM tasks WHERE job_id = jobs.id)
    AND NOT EXISTS (SELECT 1 FROM backfills WHERE job_id = jobs.id)`;
  const unusedSchedule = sql`${pastRetention} AND NOT EXISTS (SELECT 1 FROM runs WHERE schedule_id = schedules.id)`;
  // Plans and runs are both numbered in order of time, so the oldest run in each state has the oldest plan in it.
  const usedIn = (state: string) => sql`plans.id >= COALESCE((SELECT plan_id FROM runs ${useIndex("runs_by_schedule")}
    WHERE schedule_id = plans.schedule_id AND state = ${state} ORDER BY schedule_id, state, id LIMIT 1), plans.id + 1)`;
  const used = join(Object.values(RunState).map(usedIn), " OR ");
  const unusedPlan = sql`CASE WHEN EXISTS (SELECT 1 FROM schedules WHERE id = plans.schedule_id AND plan_id = plans.id) THEN 0 ELSE NOT (${used}) END`;
  return {
    backfills: () => pruneWhere(store, Backfill, oldBackfill, withTallies("BACKFILL")),
    jobs: () => pruneWhere(store, Job, unusedJob, withTallies("JOB", "WINDOWS")),
    schedules: () => pruneWhere(store, Schedule, unusedSchedule),
    plans: () => pruneWhere(store, Plan, unusedPlan),
  };
}

function pruneWorkers(store: Store, before: number): AsyncGenerator<void> {
  const gone = sql`online = 0 AND seen_at < ${before} AND id NOT IN (SELECT worker_id FROM attempts WHERE outcome IS NULL)`;
  return pruneWhere(store, Worker, gone, async (tx, ids) => {
    for (const worker of await tx.byIds(Worker, ids)) tx.changed(worker, "DELETED");
    for (const id of ids) tx.recovered.add(formatId("worker", id));
    await withTallies("WORKER")(tx, ids);
  });
}

function phasesOf(store: Store, settings: RetentionSettings, now: number): Phases {
  const daysAgo = (days: number) => now - days * DAY;
  return {
    async *events() {
      while (await store.db.write((session) => pruneEvents(session, now - settings.eventHours * HOUR))) yield;
    },
    runs: () => pruneRuns(store, now),
    tasks: () => pruneTasks(store, now),
    message_keys: () => pruneWhere(store, MessageKey, sql`expires_at <= ${now}`),
    audit: () => pruneWhere(store, AuditEntry, sql`created_at < ${daysAgo(settings.auditDays)}`),
    alerts: () => pruneWhere(store, Alert, sql`resolved_at < ${daysAgo(settings.alertDays)}`),
    webhook_calls: () => pruneWhere(store, WebhookCall, sql`created_at < ${daysAgo(WEBHOOK_CALL_DAYS)}`),
    workers: () => pruneWorkers(store, daysAgo(settings.workerDays)),
    async *gateways() {
      yield await pruneGateways(store, daysAgo(settings.workerDays));
    },
    timeline: () => pruneTimeline(store, now),
    ...definitionPhases(store, now),
  };
}

/**
 * One pass over all that has a retention. It yields after every small batch, so that other work goes on between.
 * A phase that fails is left until the next pass.
 */
export async function* prune(store: Store, settings: RetentionSettings): AsyncGenerator<void> {
  if (store.db.availability.sinceClockJump < PAUSE_AFTER_CLOCK_JUMP) return;
  for (const [name, phase] of Object.entries(phasesOf(store, settings, store.clock.now()))) {
    try {
      yield* phase();
    } catch (error) {
      store.signals.emit("failed", error, `prune ${name}`);
      yield;
    }
  }
}
