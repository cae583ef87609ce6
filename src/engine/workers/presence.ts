import { sql } from "../../database/sql";
import { App, AuditEntry, Worker } from "../../entities";
import { MINUTE, SECOND } from "../../rules/time/durations";
import { notFound, quote } from "../../rules/input/refusal";
import type { Caller } from "../access/caller";
import { auditEntry } from "../audit";
import type { Store } from "../store";
import type { Tx } from "../tx";

const OFFLINE_AFTER = MINUTE;
const BATCH = 500;
const SEEN = ["online", "gateway", "seenAt", "seenBy", "seenKeyId", "seenIp"] as const;

export function seenBy(tx: Tx, { key, ip }: Caller): Pick<Worker, (typeof SEEN)[number]> {
  return { online: true, gateway: tx.gateway.name, seenAt: tx.now, seenBy: key.name, seenKeyId: key.id, seenIp: ip };
}

export async function livingAppOf(tx: Tx, { appId }: Worker): Promise<Pick<App, "enabled">> {
  const [app] = await tx.byIds(App, [appId], ["enabled", "tombstone"]);
  if (app?.tombstone !== 0) throw notFound("workerId", "this worker's app has been deleted. Connect again.");
  return app;
}

/** Notes a sign of life from a locked worker. A busy one costs one write a second. */
export async function markSeen(tx: Tx, caller: Caller, worker: Worker): Promise<void> {
  if (worker.online && tx.now - worker.seenAt < SECOND) return;
  if (!worker.online) {
    // Deleting an app takes its workers offline, and they stay so.
    await livingAppOf(tx, worker);
    tx.changed(worker, "UPDATED");
    tx.recovered.add(worker.nodeId);
  }
  await tx.update(Worker, [Object.assign(worker, seenBy(tx, caller))], SEEN);
}

/** Takes silent workers offline, and returns when to look again. Time in which they could not be heard does not count. */
export async function markLostWorkers(store: Store): Promise<number | null> {
  const quietest = await store.reader.value(sql`SELECT MIN(seen_at) FROM workers WHERE online = 1`);
  if (quietest === null) return null;
  const dueAt = Math.max(quietest, store.db.availableSince) + OFFLINE_AFTER;
  if (dueAt > store.clock.now()) return dueAt;

  await store.transact(async (tx) => {
    const since = tx.now - OFFLINE_AFTER;
    const ids = await tx.values(sql`SELECT id FROM workers WHERE online = 1 AND seen_at <= ${since} LIMIT ${BATCH}`);
    const lost = (await tx.lock(Worker, ids)).filter((worker) => worker.online && worker.seenAt <= since);
    await tx.set(
      Worker,
      lost.map((worker) => worker.id),
      { online: false },
    );
    const entries = lost.map((worker) => {
      const { appId, nodeId, instance, host, pid, version, builtAt } = worker;
      tx.changed(worker, "UPDATED");
      const message = `The worker ${quote(instance)} has been silent for 60 seconds, and did not disconnect.`;
      tx.incidents.push({ appId, kind: "WORKER_LOST", ownerId: nodeId, subjectId: nodeId, message });
      return auditEntry(
        tx,
        null,
        { action: "workerLost", success: false, appId, subject: nodeId, version, builtAt },
        { instance, host, pid },
      );
    });
    await tx.insert(AuditEntry, entries);
  });
  return dueAt;
}
