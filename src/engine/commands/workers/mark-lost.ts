import { LessThanOrEqual } from "typeorm";
import { AuditEntry, Worker } from "../../../entities";
import { quote } from "../../../rules/input/refusal";
import { MINUTE } from "../../../rules/time/durations";
import { idsOf } from "../../../rules/values/lists";
import { auditEntry } from "../../access/audit";
import type { Store } from "../../transaction/store";

const OFFLINE_AFTER = MINUTE;

/** Takes silent workers offline, and returns when to look again. Time in which they could not be heard does not count. */
export async function markLostWorkers(store: Store): Promise<number | null> {
  const [quietest] = await store.reader.find(Worker, { where: { online: true }, order: { seenAt: "ASC" }, take: 1 });
  if (!quietest) return null;
  const dueAt = Math.max(quietest.seenAt, store.db.availableSince) + OFFLINE_AFTER;
  if (dueAt > store.clock.now()) return dueAt;

  await store.transact(async (tx) => {
    const since = tx.now - OFFLINE_AFTER;
    const ids = await tx.findIds(Worker, { online: true, seenAt: LessThanOrEqual(since) }, 500);
    const lost = (await tx.lock(Worker, ids)).filter((worker) => worker.online && worker.seenAt <= since);
    await tx.set(Worker, idsOf(lost), { online: false });
    const entries = lost.map((worker) => {
      const { appId, nodeId, instance, host, pid, version, builtAt } = worker;
      tx.changed(worker, "UPDATED");
      tx.raiseAlert(
        "WORKER_LOST",
        appId,
        nodeId,
        `The worker ${quote(instance)} has been silent for 60 seconds, and did not disconnect.`,
      );
      const entry = { action: "workerLost", success: false, appId, subject: nodeId, version, builtAt };
      return auditEntry(tx, null, entry, { instance, host, pid });
    });
    await tx.insert(AuditEntry, entries);
  });
  return dueAt;
}
