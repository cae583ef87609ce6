import { findDueRows } from "../../../database";
import { Run } from "../../../entities";
import { raiseRunAlert, withRuns } from "../../runs";
import type { Store, Tx } from "../../transaction/store";

const raise = (tx: Tx, ids: number[]) =>
  withRuns(tx, { ids }, async (runs) => {
    for (const loaded of await runs.load(ids)) {
      if ((loaded.run.overdueAt ?? Infinity) > tx.now) continue;
      runs.update(loaded, { overdueAt: null });
      raiseRunAlert(runs, loaded, "RUN_OVERDUE", `is overdue: it is still ${loaded.run.state}.`);
    }
  });

/** Raises RUN_OVERDUE once for each run that is open too long. Returns when the next may be. */
export async function raiseOverdueAlerts(store: Store): Promise<number | null> {
  const failed = store.failedIn("overdue", "runs");
  const { next, ids } = await findDueRows(store.reader, Run, "overdueAt", failed.search(500));
  await failed.isolate(ids, (some) => store.inParts(some, raise));
  return next;
}
