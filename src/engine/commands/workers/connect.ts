import { readJobsByName } from "../../../database/queries/definitions";
import { build } from "../../../database/session";
import { App, AuditEntry, Worker } from "../../../entities";
import { checkItems, checkKey, checkLabel, checkName, optional } from "../../../rules/input/checks";
import { LIMITS } from "../../../rules/limits/limits";
import { auditEntry } from "../../access/audit";
import { createdBy, type Caller } from "../../access/caller";
import { checkCovered, lockOrAddApp } from "../../apps/apps";
import { addJobs } from "../../jobs/define";
import type { JobSettings } from "../../jobs/settings";
import type { Store } from "../../transaction/store";
import type { Tx } from "../../transaction/tx";
import { seenBy } from "../../workers/presence";

export interface Introduction {
  app: string;
  instance: string;
  host?: string | null;
  pid?: number | null;
  version?: string | null;
  builtAt?: number | null;
  jobs?: { name: string; input?: JobSettings | null }[] | null;
}

async function declareJobs(
  tx: Tx,
  caller: Caller,
  app: App,
  declared: NonNullable<Introduction["jobs"]>,
): Promise<void> {
  const names = declared.map(({ name }, at) => checkName(`jobs[${at}].name`, name));
  const known = await readJobsByName(tx, [app.id], names, ["name"]);
  const taken = new Set(known.map((job) => job.name));
  const missing = declared.filter(({ name }) => !taken.has(name) && taken.add(name));
  await addJobs(
    tx,
    caller,
    app,
    missing.map(({ name, input }) => ({ name, input: input ?? {} })),
    "jobs",
  );
}

export function connectWorker(store: Store, caller: Caller, input: Introduction): Promise<Worker> {
  const instance = checkKey("instance", input.instance);
  const host = optional(checkLabel, "host", input.host);
  const release = { version: optional(checkLabel, "version", input.version), builtAt: input.builtAt ?? null };
  checkCovered(caller, input.app);
  return store.transact(async (tx) => {
    const { app } = await lockOrAddApp(tx, caller, input.app);
    if (app.version !== release.version || app.builtAt !== release.builtAt) {
      await tx.set(App, [app.id], release);
      tx.changed(app, "UPDATED");
    }

    const known = await tx.findOne(Worker, { appId: app.id, instance });
    const [locked] = await tx.lock(Worker, [known?.id ?? null]);
    const worker = locked ?? build(Worker, { appId: app.id, instance, ...createdBy(tx, caller) });
    Object.assign(worker, release, seenBy(tx, caller), {
      host,
      pid: input.pid ?? null,
      connectTraceId: caller.traceId,
    });
    await tx.save(Worker, worker);
    tx.changed(worker, locked ? "UPDATED" : "CREATED");
    tx.resolveAlerts(worker.nodeId);

    await declareJobs(tx, caller, app, checkItems("jobs", input.jobs ?? [], LIMITS.definitionsPerCall));
    const entry = { action: "connectWorker", appId: app.id, subject: worker.nodeId, ...release };
    await tx.insert(AuditEntry, [auditEntry(tx, caller, entry, { instance, host, pid: worker.pid })]);
    return worker;
  });
}
