import { countStepsBelowRoots, findDeferredRuns } from "../../../database";
import { distinct } from "../../../rules";
import { withRuns } from "../../runs";
import type { Store, Tx } from "../../transaction/store";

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
