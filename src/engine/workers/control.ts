import { sql, useIndex } from "../../database/sql";
import { Attempt, AuditEntry, Worker } from "../../entities";
import type { Caller } from "../access/caller";
import { lockOwned } from "../access/lookup";
import { audit, auditEntry } from "../audit";
import { RunSet } from "../runs/run-set";
import type { Store } from "../store";
import { finishAttempts } from "../tasks/finish";
import { LEASE_COLUMNS, lockLeases, type AttemptHead } from "../tasks/leases";
import type { Tx } from "../tx";

export function setWorkerEnabled(store: Store, caller: Caller, id: number, enabled: boolean): Promise<Worker> {
  return store.transact(async (tx) => {
    const worker = Object.assign(await lockOwned(tx, caller, Worker, id), { enabled });
    await tx.update(Worker, [worker], ["enabled"]);
    tx.changed(worker, "UPDATED");
    await audit(tx, caller, "setWorkerEnabled", worker, { enabled });
    return worker;
  });
}

const heldBy = (id: number) => sql`${useIndex("attempts_by_outcome")} WHERE outcome IS NULL AND worker_id = ${id}`;

async function release(tx: Tx, open: AttemptHead[]): Promise<void> {
  const runs = await RunSet.open(
    tx,
    open.map((attempt) => attempt.runId),
  );
  const leases = await lockLeases(tx, open);
  await finishAttempts(
    runs,
    leases.map((lease) => ({ lease, outcome: "RELEASED", note: "Its worker disconnected." })),
  );
}

/**
 * Takes the worker offline, and then releases what it still holds. In the other order, a claim of its own that still
 * waits could take the tasks again.
 */
export async function disconnectWorker(store: Store, caller: Caller, id: number): Promise<Worker> {
  const { worker, open } = await store.transact(async (tx) => {
    const worker = await lockOwned(tx, caller, Worker, id);
    const open = await tx.select(Attempt, heldBy(id), LEASE_COLUMNS);
    tx.recovered.add(worker.nodeId);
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
