import { App, Worker } from "../../entities";
import { notFound } from "../../rules/input/refusal";
import { SECOND } from "../../rules/time/durations";
import type { Caller } from "../access/caller";
import type { Tx } from "../transaction/tx";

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
    tx.resolveAlerts(worker.nodeId);
  }
  await tx.update(Worker, [Object.assign(worker, seenBy(tx, caller))], SEEN);
}
