import { appIdsByName } from "../../../database";
import { AuditEntry, type WorkerInput } from "../../../entities";
import { cutOptional, cutText, MINUTE, type Refusal } from "../../../rules";
import { auditEntry, type Origin } from "../../access";
import type { Store } from "../../transaction/store";

const ENTRIES_PER_MINUTE = 30;

/** Audits refused connects. Anyone can cause one, so only so many are written; the next entry says how many were not. */
export class RefusedConnects {
  private minute = 0;
  private written = 0;
  private passedOver = 0;

  constructor(private readonly store: Store) {}

  async record(origin: Origin, input: WorkerInput, refusal: Refusal): Promise<void> {
    if (refusal.code === "UNAVAILABLE") return;
    const minute = Math.floor(this.store.clock.now() / MINUTE);
    if (minute !== this.minute) [this.minute, this.written] = [minute, 0];
    if (this.written++ >= ENTRIES_PER_MINUTE) {
      this.passedOver++;
      return;
    }
    const app = cutText(input.app, 255);
    const detail = {
      app,
      instance: cutText(input.instance, 255),
      code: refusal.code,
      reason: refusal.message,
      ...(this.passedOver > 0 && { unrecordedBefore: this.passedOver }),
    };
    this.passedOver = 0;
    await this.store.transact(async (tx) => {
      const appId = (await appIdsByName(tx, [app])).get(app) ?? null;
      const release = { version: cutOptional(input.version, 255), builtAt: input.builtAt ?? null };
      await tx.insert(AuditEntry, [
        auditEntry(tx, origin, { action: "connectWorker", success: false, appId, ...release }, detail),
      ]);
    });
  }
}
