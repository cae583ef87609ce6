import { readOpenAttemptsOfWorker, type AttemptHead } from "../../../database/queries/attempts";
import { AuditEntry, Worker } from "../../../entities";
import { audit, auditEntry } from "../../access/audit";
import type { Caller } from "../../access/caller";
import { lockOwned } from "../../access/lookup";
import { withRuns } from "../../runs/advance";
import type { Store } from "../../transaction/store";
import type { Tx } from "../../transaction/tx";
import { endLeases, runIdsOf } from "../tasks/end-tasks";

export function setWorkerEnabled(store: Store, caller: Caller, id: number, enabled: boolean): Promise<Worker> {
  return store.transact(async (tx) => {
    const worker = Object.assign(await lockOwned(tx, caller, Worker, id), { enabled });
    await tx.update(Worker, [worker], ["enabled"]);
    tx.changed(worker, "UPDATED");
    await audit(tx, caller, "setWorkerEnabled", worker, { enabled });
    return worker;
  });
}

const release = (tx: Tx, open: AttemptHead[]) =>
  withRuns(tx, { ids: runIdsOf(open) }, (runs) =>
    endLeases(runs, new Map(open.map((attempt) => [attempt, "RELEASED"])), (live) =>
      live.map((lease) => ({ lease, outcome: "RELEASED", note: "Its worker disconnected." })),
    ),
  );

/**
 * Takes the worker offline, and then releases what it still holds. In the other order, a claim of its own that still
 * waits could take the tasks again.
 */
export async function disconnectWorker(store: Store, caller: Caller, id: number): Promise<Worker> {
  const { worker, open } = await store.transact(async (tx) => {
    const worker = await lockOwned(tx, caller, Worker, id);
    const open = await readOpenAttemptsOfWorker(tx, id);
    tx.resolveAlerts(worker.nodeId);
    if (!worker.online) return { worker, open };

    worker.online = false;
    await tx.update(Worker, [worker], ["online"]);
    tx.changed(worker, "UPDATED");
    const { appId, nodeId, version, builtAt, instance } = worker;
    const entry = { action: "disconnectWorker", appId, subject: nodeId, version, builtAt };
    await tx.insert(AuditEntry, [auditEntry(tx, caller, entry, { instance, released: open.length })]);
    return { worker, open };
  });
  await store.inParts(open, release);
  return worker;
}
