import { build } from "../../database";
import { Webhook, type App, type DefinitionChange, type WebhookInput } from "../../entities";
import { WEBHOOK_SETTINGS } from "../../rules";
import type { Caller } from "../access";
import { addWebhook, applyWebhookSettings, editWebhook } from "../alerts/webhooks";
import { forEachDefinition } from "../definitions";
import type { Tx } from "../transaction/tx";
import { differences, editOf, listOf } from "./changes";

/** Creates and edits webhooks until each is as declared. The app is locked. */
export async function applyWebhooks(
  tx: Tx,
  caller: Caller,
  app: App,
  declared: Map<string, WebhookInput>,
  present: Map<string, Webhook>,
): Promise<DefinitionChange[]> {
  const changes: DefinitionChange[] = [];
  await forEachDefinition("webhooks", listOf(declared), async ({ name, input }) => {
    const webhook = present.get(name);
    const wanted = applyWebhookSettings(tx, build(Webhook, { enabled: webhook?.enabled ?? true }), input);
    const fields = differences(WEBHOOK_SETTINGS, webhook ?? new Webhook(), wanted);
    if (!webhook) {
      const { secret } = await addWebhook(tx, caller, app, name, input);
      changes.push({ kind: "WEBHOOK", name, change: "CREATED", fields, secret });
    } else if (fields.length > 0) {
      await editWebhook(tx, caller, webhook.id, editOf(wanted, fields));
      changes.push({ kind: "WEBHOOK", name, change: "UPDATED", fields });
    }
  });
  return changes;
}
