import { sql, useIndex } from "../../database/sql";
import { distinct } from "../../rules/values/lists";
import type { Store } from "../store";
import type { Tx } from "../tx";
import { advanceRuns } from "./advance";
import { RunSet, type LoadedRun } from "./run-set";

const BATCH = 100;

/** How many steps are in flight below each of these runs' roots. */
async function stepsBelowRoots(tx: Tx, loaded: LoadedRun[]): Promise<Map<number, number>> {
  const rootIds = distinct(loaded.map(({ run }) => run.rootId));
  if (rootIds.length === 0) return new Map();
  const rows = await tx.rows<{ rootId: number; steps: number }>(sql`
    SELECT r.root_id AS rootId, COUNT(*) AS steps FROM runs r ${useIndex("runs_by_root")} JOIN visits v ON v.run_id = r.id
    WHERE r.root_id IN ${rootIds} AND r.state = 'RUNNING' AND v.state = 'ACTIVE' GROUP BY r.root_id`);
  return new Map(rows.map(({ rootId, steps }) => [rootId, steps]));
}

/** Starts the steps that earlier transactions had no budget for. Schedules take turns. Returns now if more may wait. */
export async function advanceDeferredRuns(store: Store): Promise<number | null> {
  const failed = store.failedIn("advance", "runs");
  const ids = await store.reader.values(sql`
    SELECT id FROM (
      SELECT id, ROW_NUMBER() OVER (PARTITION BY schedule_id ORDER BY id) AS turn
      FROM runs ${useIndex("runs_deferred")} WHERE deferred_at IS NOT NULL ${failed.except}
    ) waiting ORDER BY turn, id LIMIT ${BATCH}`);
  const advance = async (tx: Tx, some: number[]) => {
    const runs = new RunSet(tx);
    const loaded = await runs.load(some);
    for (const each of loaded) runs.takeUp(each);
    await advanceRuns(runs, await stepsBelowRoots(tx, loaded));
  };
  await failed.isolate(ids, (some) => store.inParts(some, advance));
  return ids.length > 0 ? store.clock.now() : null;
}
