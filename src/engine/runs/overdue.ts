import { sql } from "../../database/sql";
import type { Store } from "../store";
import type { Tx } from "../tx";
import { RunSet } from "./run-set";
import { raiseRunAlert } from "./visits";

/** Raises RUN_OVERDUE once for each run that is open too long. Returns when the next may be. */
export async function raiseOverdueAlerts(store: Store): Promise<number | null> {
  const failed = store.failedIn("overdue", "runs");
  const next = await store.reader.value(
    sql`SELECT MIN(overdue_at) FROM runs WHERE overdue_at IS NOT NULL ${failed.except}`,
  );
  if (next === null || next > store.clock.now()) return next;
  const ids = await store.reader.values(
    sql`SELECT id FROM runs WHERE overdue_at <= ${store.clock.now()} ${failed.except} ORDER BY overdue_at LIMIT 500`,
  );
  const raise = async (tx: Tx, some: number[]) => {
    const runs = new RunSet(tx);
    for (const loaded of await runs.load(some)) {
      if ((loaded.run.overdueAt ?? Infinity) > tx.now) continue;
      runs.edit(loaded).overdueAt = null;
      raiseRunAlert(runs, loaded, "RUN_OVERDUE", `is overdue: it is still ${loaded.run.state}.`);
    }
    await runs.flush();
  };
  await failed.isolate(ids, (some) => store.inParts(some, raise));
  return next;
}
