import { Job, Schedule } from "../../entities";
import { chunks, DAY, FINISHED_TASK_STATES, idsOf, OPEN_RUN_STATES, RunState, UNRESOLVED_STATES } from "../../rules";
import type { Reader } from "../reader";
import { all, limitTo, raw, sql, useIndex, type Sql } from "../sql";

/** The tasks of one job, or the runs of one schedule, in one state. An index lists them oldest first. */
interface History {
  ownerId: number;
  from: Sql;
  cutoff: number;
  /** What a row must meet to be deleted. */
  expired: Sql;
}

export interface ExpiredPage {
  ownerId: number;
  ids: number[];
  /** Those of the ids that are still expired, for a caller that has taken its locks since. */
  recheck: (reader: Reader) => Promise<number[]>;
}

/**
 * The walk ends at the first page that reaches rows created since the cutoff, so it never reads the history that is
 * kept. It gives null for a step that found nothing, so that its caller can pause.
 */
async function* expiredPages(
  reader: Reader,
  table: string,
  histories: History[],
  size: number,
): AsyncGenerator<ExpiredPage | null> {
  for (const some of chunks(histories, 200)) {
    const heads = await reader.rowsOfEach<{ at: number; createdAt: number }>(
      some.map(
        ({ from }, at) => sql`SELECT ${raw(String(at))} AS at, created_at AS createdAt ${from} ORDER BY id LIMIT 1`,
      ),
    );
    yield null;
    for (const { at, createdAt } of heads) {
      const { ownerId, from, cutoff, expired } = some[at] as History;
      for (let last = { id: 0, createdAt }; last.createdAt < cutoff;) {
        const page = await reader.rows<{ id: number; createdAt: number; expired: number }>(
          sql`SELECT id, created_at AS createdAt, ${expired} AS expired ${from} AND id > ${last.id} ORDER BY id ${limitTo(size)}`,
        );
        const ids = idsOf(page.filter((row) => row.expired));
        const again = sql`SELECT id FROM ${raw(table)} ${useIndex("PRIMARY")} WHERE id IN ${ids} AND ${expired}`;
        yield ids.length === 0 ? null : { ownerId, ids, recheck: (locked) => locked.values(again) };
        last = page[size - 1] ?? { id: 0, createdAt: Infinity };
      }
    }
  }
}

const oldEnough = (now: number) => sql`WHERE created_at + retention_days * ${DAY} < ${now}`;

/** Finished tasks past their job's retention. A run's tasks go with the run, and unresolved windows stay. */
export async function* findExpiredTasks(reader: Reader, now: number) {
  const jobs = await reader.select(Job, oldEnough(now), ["id", "mode", "retentionDays", "deletedAt"]);
  const histories = jobs.flatMap(({ id, mode, retentionDays, deletedAt }) =>
    FINISHED_TASK_STATES.map((state) => {
      const cutoff = now - retentionDays * DAY;
      const holdsWatermark = mode === "DATA" && deletedAt === null && UNRESOLVED_STATES.includes(state);
      const from = sql`FROM tasks ${useIndex("tasks_by_state")} WHERE job_id = ${id} AND state = ${state}`;
      const old = sql`state = ${state} AND finished_at < ${cutoff} AND run_id IS NULL`;
      return { ownerId: id, cutoff, from, expired: all([old, holdsWatermark && sql`backfill_id IS NOT NULL`]) };
    }),
  );
  yield* expiredPages(reader, "tasks", histories, 500);
}

/** Ended root runs past their schedule's retention. */
export async function* findExpiredRuns(reader: Reader, now: number) {
  const schedules = await reader.select(Schedule, oldEnough(now), ["id", "retentionDays"]);
  const ended = Object.values(RunState).filter((state) => !OPEN_RUN_STATES.includes(state));
  const histories = schedules.flatMap(({ id, retentionDays }) =>
    ended.map((state) => {
      const cutoff = now - retentionDays * DAY;
      const from = sql`FROM runs ${useIndex("runs_by_schedule")} WHERE schedule_id = ${id} AND state = ${state}`;
      return { ownerId: id, cutoff, from, expired: sql`ended_at < ${cutoff} AND parent_id IS NULL` };
    }),
  );
  yield* expiredPages(reader, "runs", histories, 100);
}

export const findTasksOfRuns = (reader: Reader, runIds: number[], limit: number) =>
  reader.values(
    sql`SELECT t.id FROM visits v JOIN tasks t ON t.id = v.task_id WHERE v.run_id IN ${runIds} ${limitTo(limit)}`,
  );

export const findTopicsOfTasks = (reader: Reader, taskIds: number[]) =>
  reader.values(sql`SELECT DISTINCT topic_id FROM deliveries WHERE task_id IN ${taskIds}`);
