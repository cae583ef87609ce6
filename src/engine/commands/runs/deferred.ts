import { countStepsBelowRoots, findDeferredRuns } from "../../../database/queries/runs";
import { distinct } from "../../../rules/values/lists";
import { withRuns } from "../../runs/advance";
import type { Store } from "../../transaction/store";
import type { Tx } from "../../transaction/tx";

async function takeUpRuns(tx: Tx, ids: number[]): Promise<void> {
  await withRuns(tx, { ids }, async (runs) => {
    const loaded = await runs.load(ids);
    const rootIds = distinct(loaded.map(({ run }) => run.rootId));
    for (const { rootId, steps } of rootIds.length === 0 ? [] : await countStepsBelowRoots(tx, rootIds))
      runs.startedBelow.set(rootId, steps);
    for (const each of loaded) runs.takeUp(each);
  });
}

/** Starts the steps that earlier transactions had no budget for. Returns now if more may wait. */
export async function advanceDeferredRuns(store: Store): Promise<number | null> {
  const failed = store.failedIn("advance", "runs");
  const ids = await findDeferredRuns(store.reader, failed.skipped, 100);
  await failed.isolate(ids, (some) => store.inParts(some, takeUpRuns));
  return ids.length > 0 ? store.clock.now() : null;
}
