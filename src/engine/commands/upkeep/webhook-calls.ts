import { LessThanOrEqual } from "typeorm";
import { Webhook, WebhookCall } from "../../../entities";
import { cutOptional, HOUR, SECOND } from "../../../rules";
import type { Store } from "../../transaction/store";

export const CALL_TIMEOUT = 10 * SECOND;
/** A call that its gateway never settles is due again after this long. */
const CALL_LEASE = 3 * CALL_TIMEOUT;

export interface TakenCall {
  webhook: Webhook;
  call: WebhookCall;
  takenAt: number;
}

/** Takes a webhook's oldest due call, so that no other gateway sends it meanwhile. */
export function takeCall({ db }: Store, webhookId: number): Promise<TakenCall | null> {
  return db.write(async (session) => {
    const takenAt = db.clock.now();
    const [webhook] = await session.lock(Webhook, [webhookId]);
    const where = { webhookId, dueAt: LessThanOrEqual(takenAt) };
    const [call] = await session.find(WebhookCall, { where, order: { dueAt: "ASC", id: "ASC" }, take: 1 });
    if (!webhook?.enabled || !call) return null;
    await session.set(WebhookCall, [call.id], { dueAt: takenAt + CALL_LEASE, tries: ++call.tries });
    return { webhook, call, takenAt };
  });
}

/** A failed call is tried again after 5 seconds, then twice as long each time, up to an hour. */
export function settleCall(
  { db }: Store,
  { webhook, call, takenAt }: TakenCall,
  failure: string | null,
): Promise<void> {
  return db.write(async (session) => {
    await session.set(Webhook, [webhook.id], { lastError: cutOptional(failure, 1000) });
    if (failure === null) await session.delete(WebhookCall, [call.id]);
    else
      await session.set(WebhookCall, [call.id], {
        dueAt: takenAt + Math.min(5 * SECOND * 2 ** (call.tries - 1), HOUR),
      });
  });
}
