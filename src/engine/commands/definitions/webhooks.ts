import { Webhook, type NewWebhook, type WebhookInput } from "../../../entities";
import { lockApp, type Caller } from "../../access";
import { addWebhook, editWebhook, removeWebhook } from "../../alerts/webhooks";
import { checkNameIsFree } from "../../definitions";
import type { Store } from "../../transaction/store";

export function createWebhook(
  store: Store,
  caller: Caller,
  appName: string,
  name: string,
  input: WebhookInput,
): Promise<NewWebhook> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    await checkNameIsFree(tx, Webhook, name, { appId: app.id }, "use updateWebhook");
    return addWebhook(tx, caller, app, name, input);
  });
}

export function updateWebhook(store: Store, caller: Caller, id: number, input: WebhookInput): Promise<Webhook> {
  return store.transact((tx) => editWebhook(tx, caller, id, input));
}

export function deleteWebhook(store: Store, caller: Caller, id: number): Promise<Webhook> {
  return store.transact((tx) => removeWebhook(tx, caller, id));
}
