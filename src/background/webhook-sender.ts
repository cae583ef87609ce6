import { Webhook as Signer } from "standardwebhooks";
import { readNextWebhookCalls } from "../database";
import { CALL_TIMEOUT, checkWebhookUrl, settleCall, takeCall, type Store, type TakenCall } from "../engine";
import { earliest, SECOND } from "../rules";

/** Sends each webhook's calls one after another, and every webhook by itself, so that a slow one delays no other. */
export class WebhookSender {
  private readonly sending = new Map<number, Promise<void>>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly store: Store,

    private readonly onError: (error: unknown) => void,
  ) {}

  /** Starts on what is due, without waiting for it. Returns when more is due. */
  async sendDue(): Promise<number | null> {
    const waiting = (await readNextWebhookCalls(this.store.reader)).filter(({ id }) => !this.sending.has(id));
    const now = this.store.clock.now();
    for (const { id, dueAt } of waiting) {
      if (dueAt !== null && dueAt <= now) this.sending.set(id, this.sendAll(id));
    }
    return earliest(waiting.map(({ id, dueAt }) => (this.sending.has(id) ? null : dueAt)));
  }

  private async sendAll(webhookId: number): Promise<void> {
    let pause = 0;
    try {
      while (!this.stopping.signal.aborted) {
        const taken = await takeCall(this.store, webhookId);
        if (!taken) break;
        await settleCall(this.store, taken, await this.send(taken));
      }
    } catch (error) {
      this.onError(error);
      pause = SECOND;
    }
    this.sending.delete(webhookId);
    this.store.signals.emit("due", "webhooks", this.store.clock.now() + pause);
  }

  /** Returns why the call failed, or null if the receiver accepted it. */
  private async send({ webhook, call, takenAt }: TakenCall): Promise<string | null> {
    // Held in a variable, because AbortSignal.any alone lets a timeout be collected before it fires.
    const timeout = AbortSignal.timeout(CALL_TIMEOUT);
    try {
      // The list may have changed since the webhook was saved.
      const response = await fetch(checkWebhookUrl(this.store.gateway.webhookHosts, webhook.url), {
        method: "POST",
        body: call.body,
        redirect: "manual",
        signal: AbortSignal.any([this.stopping.signal, timeout]),
        headers: {
          "content-type": "application/json",
          "webhook-id": call.callKey,
          "webhook-timestamp": String(Math.floor(takenAt / SECOND)),
          "webhook-signature": new Signer(webhook.secret).sign(call.callKey, new Date(takenAt), call.body),
        },
      });
      await response.body?.cancel();
      return response.ok ? null : `The receiver answered with status ${response.status}.`;
    } catch (error) {
      if (timeout.aborted) return `The receiver did not answer within ${CALL_TIMEOUT / SECOND} seconds.`;
      const { message, cause } = error as Error & { cause?: Error };
      return `The request failed: ${cause?.message || message}`;
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.sending.values());
  }
}
