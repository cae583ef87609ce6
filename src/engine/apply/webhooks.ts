import { build } from "../../database/session";
import { Webhook, type App } from "../../entities";
import { WEBHOOK_SETTINGS } from "../../rules/settings/webhook";
import type { Caller } from "../access/caller";
import { addWebhook, applyWebhookSettings, editWebhook, type WebhookSettings } from "../alerts/webhooks";
import { forEachDefinition } from "../definitions/definitions";
import type { Tx } from "../transaction/tx";
import { differences, editOf, listOf, type DefinitionChange } from "./changes";

/** Creates and edits webhooks until each is as declared. The app is locked. */
export async function applyWebhooks(
  tx: Tx,
  caller: Caller,
  hosts: readonly string[],
  app: App,
  declared: Map<string, WebhookSettings>,
  present: Map<string, Webhook>,
): Promise<DefinitionChange[]> {
  const changes: DefinitionChange[] = [];
  await forEachDefinition("webhooks", listOf(declared), async ({ name, input }) => {
    const webhook = present.get(name);
    const wanted = applyWebhookSettings(build(Webhook, { enabled: webhook?.enabled ?? true }), input, hosts);
    const fields = differences(WEBHOOK_SETTINGS, webhook ?? new Webhook(), wanted);
    if (!webhook) {
      const { secret } = await addWebhook(tx, caller, hosts, app, name, input);
      changes.push({ kind: "WEBHOOK", name, change: "CREATED", fields, secret });
    } else if (fields.length > 0) {
      await editWebhook(tx, caller, hosts, webhook.id, editOf(wanted, fields));
      changes.push({ kind: "WEBHOOK", name, change: "UPDATED", fields });
    }
  });
  return changes;
}
