import { sql } from "../../database/sql";
import type { Store } from "../store";
import { RunSet } from "./run-set";
import { raiseRunAlert } from "./visits";

/** Raises RUN_OVERDUE once for each run that is open too long. Returns when the next may be. */
export async function raiseOverdueAlerts(store: Store): Promise<number | null> {
  const next = await store.reader.value(sql`SELECT MIN(overdue_at) FROM runs WHERE overdue_at IS NOT NULL`);
  if (next === null || next > store.clock.now()) return next;
  const ids = await store.reader.values(
    sql`SELECT id FROM runs WHERE overdue_at <= ${store.clock.now()} ORDER BY overdue_at LIMIT 500`,
  );
  await store.inParts(ids, async (tx, some) => {
    const runs = new RunSet(tx);
    for (const loaded of await runs.load(some)) {
      if ((loaded.run.overdueAt ?? Infinity) > tx.now) continue;
      runs.edit(loaded).overdueAt = null;
      raiseRunAlert(runs, loaded, "RUN_OVERDUE", `is overdue: it is still ${loaded.run.state}.`);
    }
    await runs.flush();
  });
  return next;
}
