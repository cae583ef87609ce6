import { randomBytes } from "node:crypto";
import { In } from "typeorm";
import { build } from "../../database";
import { Webhook, WebhookCall, type App, type NewWebhook, type WebhookInput } from "../../entities";
import { applySettings, badInput, checkName, checkText, quote, Types, WEBHOOK_SETTINGS } from "../../rules";
import { audit, lockOwned, type Caller } from "../access";
import type { Tx } from "../transaction/tx";

/** An entry of the list is a host, which allows any port, or a host and a port. */
export function checkWebhookUrl(hosts: readonly string[], text: string): string {
  const url = URL.parse(checkText("url", text, 2000));
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw badInput("url", "is not an http or https URL. Write it in full, as https://host/path.");
  if (url.username || url.password)
    throw badInput("url", "holds a user name or password. Remove it, and check the signature instead.");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  if (!hosts.some((host) => [url.hostname, `${url.hostname}:${port}`].includes(host.toLowerCase()))) {
    throw badInput(
      "url",
      `the host ${quote(url.host)} is not in the gateway's --webhook-hosts list. Add it there first.`,
    );
  }
  return url.href;
}

export function applyWebhookSettings(tx: Tx, webhook: Webhook, input: WebhookInput): Webhook {
  const url = {
    ...WEBHOOK_SETTINGS.url,
    type: Types.textWith((_field, text) => checkWebhookUrl(tx.gateway.webhookHosts, text)),
  };
  applySettings({ ...WEBHOOK_SETTINGS, url }, webhook, input);
  if (webhook.url === "") throw badInput("url", "a webhook needs one. Give the receiver's URL.");
  return webhook;
}

/** The app must be locked, and the name free. */
export async function addWebhook(
  tx: Tx,
  caller: Caller,
  app: App,
  name: string,
  input: WebhookInput,
): Promise<NewWebhook> {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const webhook = applyWebhookSettings(
    tx,
    build(Webhook, { appId: app.id, name: checkName("name", name), secret }),
    input,
  );
  await tx.save(Webhook, webhook);
  await audit(tx, caller, "createWebhook", webhook, { name, ...input });
  return { webhook, secret };
}

export async function editWebhook(tx: Tx, caller: Caller, id: number, input: WebhookInput): Promise<Webhook> {
  const webhook = applyWebhookSettings(tx, await lockOwned(tx, caller, Webhook, id), input);
  await tx.save(Webhook, webhook);
  await audit(tx, caller, "updateWebhook", webhook, input);
  tx.wakeDuty("webhooks");
  return webhook;
}

export async function removeWebhooks(tx: Tx, ids: number[]): Promise<void> {
  await tx.delete(Webhook, ids);
  await tx.delete(WebhookCall, await tx.findIds(WebhookCall, { webhookId: In(ids) }));
}

export async function removeWebhook(tx: Tx, caller: Caller, id: number): Promise<Webhook> {
  const webhook = await lockOwned(tx, caller, Webhook, id);
  await removeWebhooks(tx, [id]);
  await audit(tx, caller, "deleteWebhook", webhook, { name: webhook.name });
  return webhook;
}
