import { In, IsNull, Not } from "typeorm";
import { Alert, ApiKey, App, Job, Schedule, Webhook, Worker } from "../../../entities";
import { checkName } from "../../../rules/input/checks";
import { conflict, quote } from "../../../rules/input/refusal";
import { idsOf } from "../../../rules/values/lists";
import { audit } from "../../access/audit";
import type { Caller } from "../../access/caller";
import { lockOwned } from "../../access/lookup";
import { removeWebhooks } from "../../alerts/webhooks";
import { addApp, applyAppSettings, type AppSettings } from "../../apps/apps";
import { forEachDefinition, markDeleted, markEdited } from "../../definitions/definitions";
import { resumeCutting } from "../../jobs/cursor";
import { armSchedule } from "../../schedules/cursor";
import type { Store } from "../../transaction/store";
import type { Tx } from "../../transaction/tx";

export function createApp(store: Store, caller: Caller, name: string, input: AppSettings): Promise<App> {
  return store.transact(async (tx) => {
    if (await tx.findOne(App, { name: checkName("name", name), tombstone: 0 })) {
      throw conflict("name", `there is an app ${quote(name)} already. Choose another name, or use updateApp.`);
    }
    return addApp(tx, caller, name, input);
  });
}

/** Stops or restarts the clocks of the app's schedules and jobs. */
async function switchApp(tx: Tx, app: App): Promise<void> {
  const where = { appId: app.id, tombstone: 0 };
  // Their params and payloads play no part, and are left Unread.
  const schedules = await tx.lockLazily(Schedule, await tx.findIds(Schedule, where));
  await forEachDefinition(null, schedules, (schedule) => armSchedule(tx, schedule, app, { ...schedule }));
  await tx.update(Schedule, schedules, ["nextSlot", "dueAt"]);
  if (!app.enabled) return;
  const jobs = await tx.lockLazily(Job, await tx.findIds(Job, { ...where, mode: In(["TIME", "DATA"]) }));
  await forEachDefinition(null, jobs, (job) => resumeCutting(tx, job));
  await tx.update(Job, jobs, ["nextDataTime", "dueAt"]);
}

export function updateApp(
  store: Store,
  caller: Caller,
  id: number,
  input: AppSettings,
  ifRevision?: number | null,
): Promise<App> {
  return store.transact(async (tx) => {
    const app = await lockOwned(tx, caller, App, id);
    const wasEnabled = app.enabled;
    markEdited(tx, caller, app, ifRevision);
    await tx.save(App, applyAppSettings(app, input));
    if (app.enabled !== wasEnabled) await switchApp(tx, app);
    await audit(tx, caller, "updateApp", app, input);
    return app;
  });
}

/** Takes a deleted app's name off every key, so that none covers a later app of that name. */
async function withdrawApp(tx: Tx, app: string): Promise<void> {
  const covering = (await tx.find(ApiKey, {})).filter((key) => key.apps?.includes(app));
  const keys = await tx.lock(ApiKey, idsOf(covering));
  for (const key of keys) key.apps = key.apps?.filter((name) => name !== app) ?? null;
  await tx.update(ApiKey, keys, ["apps"]);
  tx.forgetCachedKeys();
}

export function deleteApp(store: Store, caller: Caller, id: number): Promise<App> {
  return store.transact(async (tx) => {
    const app = await lockOwned(tx, caller, App, id);
    const where = { appId: id, tombstone: 0 };
    const left = (await tx.findOne(Schedule, where)) ?? (await tx.findOne(Job, where));
    if (left) {
      throw conflict(
        "id",
        `the app ${quote(app.name)} still has the ${left.nodeKind} ${quote(left.name)}. Delete its schedules and jobs first.`,
      );
    }
    markDeleted(tx, caller, app);
    await tx.save(App, app);
    await withdrawApp(tx, app.name);
    await removeWebhooks(tx, await tx.findIds(Webhook, { appId: id }));
    await tx.set(Worker, await tx.findIds(Worker, { appId: id, online: true }), { online: false });
    for (const { openFor } of await tx.find(Alert, {
      where: { appId: id, openFor: Not(IsNull()) },
      select: { openFor: true },
    }))
      tx.resolveAlerts(openFor ?? "");
    await audit(tx, caller, "deleteApp", app, { name: app.name });
    tx.wakeDuty("close");
    return app;
  });
}
