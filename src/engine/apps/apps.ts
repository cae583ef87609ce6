import { In, Not } from "typeorm";
import { build } from "../../database/session";
import { sql } from "../../database/sql";
import { App, Job, Schedule, Webhook, Worker } from "../../entities";
import { checkLabel, checkName } from "../../rules/input/checks";
import { conflict, quote } from "../../rules/input/refusal";
import { idsOf } from "../../rules/values/lists";
import { createdBy, updatedBy, type Caller } from "../access/caller";
import { withdrawApp } from "../access/keys";
import { lockOwned } from "../access/lookup";
import { removeWebhooks } from "../alerts/webhooks";
import { audit } from "../audit";
import { forEachDefinition, markDeleted, markEdited } from "../definitions/definitions";
import { applyInput, DEFINITION_CHECKS, type Input } from "../definitions/input";
import { resumeCutting } from "../jobs/cursor";
import { armSchedule } from "../schedules/cursor";
import type { Store } from "../store";
import type { Tx } from "../tx";

const CHECKS = { ...DEFINITION_CHECKS, category: checkLabel, owner: checkLabel };
export type AppSettings = Input<App, keyof typeof CHECKS>;

export async function addApp(tx: Tx, caller: Caller, name: string, input: AppSettings): Promise<App> {
  const app = build(App, { name: checkName("name", name), ...createdBy(tx, caller), ...updatedBy(tx, caller) });
  await tx.insert(App, [applyInput(app, input, CHECKS, new App())]);
  tx.changed(app, "CREATED");
  await audit(tx, caller, "createApp", app, { name, ...input });
  return app;
}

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
  const schedules = await tx.lockLazily(Schedule, idsOf(await tx.find(Schedule, { where, select: { id: true } })));
  await forEachDefinition(null, schedules, (schedule) => armSchedule(tx, schedule, app, { ...schedule }));
  await tx.update(Schedule, schedules, ["nextSlot", "dueAt"]);
  if (!app.enabled) return;
  const jobs = await tx.lockLazily(
    Job,
    idsOf(await tx.find(Job, { where: { ...where, mode: In(["TIME", "DATA"]) }, select: { id: true } })),
  );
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
    await tx.replace(App, [applyInput(app, input, CHECKS, new App())]);
    if (app.enabled !== wasEnabled) await switchApp(tx, app);
    await audit(tx, caller, "updateApp", app, input);
    return app;
  });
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
    await tx.replace(App, [app]);
    await withdrawApp(tx, app.name);
    await removeWebhooks(tx, await tx.find(Webhook, { where: { appId: id } }));
    const workers = await tx.find(Worker, { where: { appId: id, online: Not(false) } });
    await tx.set(Worker, idsOf(workers), { online: false });
    for (const owner of await tx.values<string>(
      sql`SELECT open_for FROM alerts WHERE app_id = ${id} AND open_for IS NOT NULL`,
    ))
      tx.recovered.add(owner);
    await audit(tx, caller, "deleteApp", app, { name: app.name });
    tx.due("close", tx.now);
    return app;
  });
}
