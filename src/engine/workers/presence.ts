import { App, Worker, type AuditEntry } from "../../entities";
import { notFound, pluck, SECOND } from "../../rules";
import { auditEntry, type Caller } from "../access";
import type { Tx } from "../transaction/tx";

export function seenBy(tx: Tx, { key, ip }: Caller) {
  return { online: true, gateway: tx.gateway.name, seenAt: tx.now, seenBy: key.name, seenKeyId: key.id, seenIp: ip };
}

export function workerEntry(tx: Tx, caller: Caller | null, action: string, worker: Worker, detail: object): AuditEntry {
  const { appId, nodeId, version, builtAt, instance } = worker;
  // With no caller, it is the gateway that tells of a failure.
  return auditEntry(
    tx,
    caller,
    { action, success: caller !== null, appId, subject: nodeId, version, builtAt },
    { instance, ...detail },
  );
}

export async function livingAppOf(tx: Tx, { appId }: Worker): Promise<Pick<App, "enabled">> {
  const [app] = await tx.byIds(App, [appId], ["enabled", "tombstone"]);
  if (app?.tombstone !== 0) throw notFound("workerId", "this worker's app has been deleted. Connect again.");
  return app;
}

const SEEN_COLUMNS = ["online", "gateway", "seenAt", "seenBy", "seenKeyId", "seenIp"] as const;

/** Notes a sign of life from locked workers. A busy one costs one write a second. */
export async function markSeen(tx: Tx, calls: { caller: Caller; worker: Worker }[]): Promise<void> {
  const due = calls.filter(({ worker }) => !worker.online || tx.now - worker.seenAt >= SECOND);
  for (const { caller, worker } of due) {
    if (!worker.online) {
      // Deleting an app takes its workers offline, and they stay so.
      await livingAppOf(tx, worker);
      tx.changed(worker, "UPDATED");
      tx.resolveAlerts(worker.nodeId);
    }
    Object.assign(worker, seenBy(tx, caller));
  }
  await tx.update(Worker, pluck(due, "worker"), SEEN_COLUMNS);
}
