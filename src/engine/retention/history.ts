import { raw, sql, useIndex, type Sql } from "../../database/sql";
import { isOutage } from "../../database/trouble";
import { Job, Run, Schedule, Task, Visit } from "../../entities";
import { DAY } from "../../rules/time/durations";
import { RunState } from "../../rules/states/enums";
import { chunks, idsOf } from "../../rules/values/lists";
import { FINISHED_TASK_STATES, OPEN_RUN_STATES } from "../../rules/states/transitions";
import type { Store } from "../store";
import { HEAD_COLUMNS, lockTasks } from "../tasks/moves";
import type { Tx } from "../tx";
import { eraseTasks } from "./erase-tasks";

/** The rows of one owner in one state, which an index lists oldest first. */
interface Scan {
  ownerId: number;
  from: Sql;
  cutoff: number;
  /** What a row must meet to be deleted. */
  expired: Sql;
}

/**
 * The ids that may go, a page at a time. The walk ends at the first page that reaches rows created since the cutoff,
 * so it never reads the history that is kept.
 */
async function* expiredPages(
  { reader }: Store,
  scans: Scan[],
  pageSize: number,
): AsyncGenerator<{ scan: Scan; ids: number[] } | null> {
  for (const some of chunks(scans, 200)) {
    const heads = await reader.rowsOfEach<{ at: number; createdAt: number }>(
      some.map(
        ({ from }, at) => sql`SELECT ${raw(String(at))} AS at, created_at AS createdAt ${from} ORDER BY id LIMIT 1`,
      ),
    );
    yield null;
    for (const { at, createdAt } of heads) {
      const scan = some[at];
      for (let last = { id: 0, createdAt }; scan && last.createdAt < scan.cutoff;) {
        const page = await reader.rows<{ id: number; createdAt: number; expired: number }>(
          sql`SELECT id, created_at AS createdAt, ${scan.expired} AS expired ${scan.from} AND id > ${last.id} ORDER BY id LIMIT ${pageSize}`,
        );
        yield { scan, ids: idsOf(page.filter((row) => row.expired)) };
        last = page[pageSize - 1] ?? { id: 0, createdAt: Infinity };
      }
    }
  }
}

/** Erases the rows, in as many transactions as that takes. If one fails, the rest stay, and later pages still go. */
async function* erasePage(store: Store, part: string, erase: (tx: Tx) => Promise<boolean>): AsyncGenerator<void> {
  try {
    while (!(await store.transact(erase))) yield;
  } catch (error) {
    if (isOutage(error)) throw error;
    store.signals.emit("failed", error, part);
  }
}

const oldEnough = (now: number) => sql`WHERE created_at + retention_days * ${DAY} < ${now}`;

/** Deletes finished tasks past their job's retention. A run's tasks go with the run, and unresolved windows stay. */
export async function* pruneTasks(store: Store, now: number): AsyncGenerator<void> {
  const jobs = await store.reader.select(Job, oldEnough(now), ["id", "mode", "retentionDays", "deletedAt"]);
  const scans = jobs.flatMap(({ id, mode, retentionDays, deletedAt }) =>
    FINISHED_TASK_STATES.map((state): Scan => {
      const cutoff = now - retentionDays * DAY;
      const holdsWatermark = mode === "DATA" && deletedAt === null && (state === "FAILED" || state === "EXPIRED");
      const expired = sql`state = ${state} AND finished_at < ${cutoff} AND run_id IS NULL AND ${holdsWatermark ? sql`backfill_id IS NOT NULL` : sql`1 = 1`}`;
      return {
        ownerId: id,
        cutoff,
        expired,
        from: sql`FROM tasks ${useIndex("tasks_by_state")} WHERE job_id = ${id} AND state = ${state}`,
      };
    }),
  );
  for await (const page of expiredPages(store, scans, 500)) {
    yield;
    if (!page?.ids.length) continue;
    const { scan, ids } = page;
    yield* erasePage(store, `prune tasks of job ${scan.ownerId}`, async (tx) => {
      await lockTasks(tx, ids);
      return eraseTasks(
        tx,
        await tx.select(Task, sql`${useIndex("PRIMARY")} WHERE id IN ${ids} AND ${scan.expired}`, HEAD_COLUMNS),
      );
    });
  }
}

/** Returns whether the runs are gone, rather than only some of their tasks. */
async function eraseRuns(tx: Tx, { ownerId, expired }: Scan, ids: number[]): Promise<boolean> {
  await tx.lock(Schedule, [ownerId], "exclusive", ["id"]);
  const roots = await tx.values(sql`SELECT id FROM runs WHERE id IN ${ids} AND ${expired}`);
  const family = [...roots, ...(await tx.values(sql`SELECT id FROM runs WHERE root_id IN ${roots}`))];
  const taskIds = await tx.values(
    sql`SELECT t.id FROM visits v JOIN tasks t ON t.id = v.task_id WHERE v.run_id IN ${family} LIMIT 500`,
  );
  if (!(await eraseTasks(tx, await lockTasks(tx, taskIds))) || taskIds.length === 500) return false;
  await tx.delete(Visit, await tx.values(sql`SELECT id FROM visits WHERE run_id IN ${family}`));
  await tx.delete(Run, family);
  return true;
}

/** Deletes ended root runs past their schedule's retention, with their child runs, tasks and logs. */
export async function* pruneRuns(store: Store, now: number): AsyncGenerator<void> {
  const schedules = await store.reader.select(Schedule, oldEnough(now), ["id", "retentionDays"]);
  const ended = Object.values(RunState).filter((state) => !OPEN_RUN_STATES.includes(state));
  const scans = schedules.flatMap(({ id, retentionDays }) =>
    ended.map((state): Scan => {
      const cutoff = now - retentionDays * DAY;
      const from = sql`FROM runs ${useIndex("runs_by_schedule")} WHERE schedule_id = ${id} AND state = ${state}`;
      return { ownerId: id, cutoff, from, expired: sql`ended_at < ${cutoff} AND parent_id IS NULL` };
    }),
  );
  for await (const page of expiredPages(store, scans, 100)) {
    yield;
    if (!page?.ids.length) continue;
    const { scan, ids } = page;
    yield* erasePage(store, `prune runs of schedule ${scan.ownerId}`, (tx) => eraseRuns(tx, scan, ids));
  }
}
