import { Webhook } from "../../../entities";
import { checkName } from "../../../rules/input/checks";
import { conflict, quote } from "../../../rules/input/refusal";
import type { Caller } from "../../access/caller";
import { lockApp } from "../../access/lookup";
import { addWebhook, editWebhook, removeWebhook, type NewWebhook, type WebhookSettings } from "../../alerts/webhooks";
import type { Store } from "../../transaction/store";

export function createWebhook(
  store: Store,
  caller: Caller,
  hosts: readonly string[],
  appName: string,
  name: string,
  input: WebhookSettings,
): Promise<NewWebhook> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    if (await tx.findOne(Webhook, { appId: app.id, name: checkName("name", name) })) {
      throw conflict(
        "name",
        `the app has a webhook ${quote(name)} already. Choose another name, or use updateWebhook.`,
      );
    }
    return addWebhook(tx, caller, hosts, app, name, input);
  });
}

export function updateWebhook(
  store: Store,
  caller: Caller,
  hosts: readonly string[],
  id: number,
  input: WebhookSettings,
): Promise<Webhook> {
  return store.transact((tx) => editWebhook(tx, caller, hosts, id, input));
}

export function deleteWebhook(store: Store, caller: Caller, id: number): Promise<Webhook> {
  return store.transact((tx) => removeWebhook(tx, caller, id));
}
