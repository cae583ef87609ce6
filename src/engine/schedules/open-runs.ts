import { sql, useIndex } from "../../database/sql";
import type { Schedule } from "../../entities";
import { byId, idsOf } from "../../rules/values/lists";
import { OPEN_RUN_STATES } from "../../rules/states/transitions";
import { cancelRuns } from "../runs/end";
import type { LoadedRun, RunSet } from "../runs/run-set";
import type { Tx } from "../tx";

const CANCELS_PER_TRANSACTION = 2000;

const openRunsOf = (schedules: readonly Schedule[]) =>
  sql`FROM runs ${useIndex("runs_by_schedule")} WHERE schedule_id IN ${idsOf(schedules)} AND state IN ${OPEN_RUN_STATES}`;

export interface OpenRuns {
  open: number;
  waiting: number;
}

export async function countOpenRuns(tx: Tx, schedules: readonly Schedule[]): Promise<(schedule: Schedule) => OpenRuns> {
  const counts = byId(
    await tx.rows<OpenRuns & { id: number }>(
      sql`SELECT schedule_id AS id, COUNT(*) AS open, SUM(state = 'QUEUED') AS waiting ${openRunsOf(schedules)} GROUP BY schedule_id`,
    ),
  );
  return (schedule) => counts.get(schedule.id) ?? { open: 0, waiting: 0 };
}

/** The REPLACE policy: the last of these runs in each schedule cancels the schedule's other open runs. */
export async function replaceOtherRuns(runs: RunSet, arriving: readonly LoadedRun[]): Promise<void> {
  const replacing = arriving.filter(({ run, schedule }) => schedule.overlap === "REPLACE" && run.state === "QUEUED");
  const kept = new Map(replacing.map(({ run, schedule }) => [schedule, run.id]));
  if (kept.size === 0) return;
  const open = await runs.load(await runs.tx.values(sql`SELECT id ${openRunsOf([...kept.keys()])} ORDER BY id`));
  const others = open.filter(({ run, schedule }) => run.id !== kept.get(schedule));
  await cancelRuns(runs, others, "Another run replaced it.");
}

/**
 * Cancels deleted schedules' open runs. While more remain they stay due, and the firing duty goes on with them.
 * The oldest go first, so that a group's run is cancelled before its child is, which would make it fail.
 */
export async function windDown(runs: RunSet, schedules: Schedule[]): Promise<void> {
  if (schedules.length === 0) return;
  const { tx } = runs;
  const ids = await tx.values(sql`SELECT id ${openRunsOf(schedules)} ORDER BY id LIMIT ${CANCELS_PER_TRANSACTION}`);
  let done = 0;
  // What a run holds is known only once it is loaded, so the slices start small.
  for (let size = 1; done < ids.length && (done === 0 || tx.budget.left > 0); done += size, size *= 2) {
    const before = tx.meter.used;
    await cancelRuns(runs, await runs.load(ids.slice(done, done + size)), "Its schedule was deleted.");
    tx.budget.used += tx.meter.used - before;
  }
  const dueAt = done < ids.length || ids.length === CANCELS_PER_TRANSACTION ? tx.now : null;
  for (const schedule of schedules) Object.assign(schedule, { nextSlot: null, dueAt });
  tx.due("fire", dueAt);
}
