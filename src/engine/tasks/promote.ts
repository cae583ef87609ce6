import { sql, useIndex } from "../../database/sql";
import { Task } from "../../entities";
import type { Store } from "../store";
import { DELAYED_QUEUE, lockTasks, placeInQueue } from "./moves";

const BATCH = 1000;
const DELAYED = sql`FROM tasks ${useIndex("tasks_in_queue")} WHERE queue = ${DELAYED_QUEUE}`;

/** Moves delayed tasks whose time has come into their jobs' queues. Returns when the next is due. */
export async function promoteDelayedTasks(store: Store): Promise<number | null> {
  const failed = store.failedIn("promote", "tasks");
  const delayed = sql`${DELAYED} ${failed.except}`;
  const next = await store.reader.value(sql`SELECT place ${delayed} ORDER BY place LIMIT 1`);
  if (next === null || next > store.clock.now()) return next;
  const due = await store.reader.values(
    sql`SELECT id ${delayed} AND place <= ${store.clock.now()} ORDER BY place LIMIT ${BATCH}`,
  );
  await failed.isolate(due, (ids) =>
    store.transact(async (tx) => {
      const tasks = (await lockTasks(tx, ids)).filter((task) => task.state === "PENDING");
      for (const task of tasks) placeInQueue(tx, task);
      await tx.update(Task, tasks as Task[], ["queue", "place"]);
    }),
  );
  return next;
}
