import { readWaitingDeliveries } from "../../../database";
import { Topic } from "../../../entities";
import { idsOf, LIMITS } from "../../../rules";
import { audit, lockOwned, type Caller } from "../../access";
import { dropDeliveries } from "../../topics";
import type { Store } from "../../transaction/store";
import type { BulkOutcome } from "../tasks/bulk";

/** Counts as Topic.messageCount does: a message once for each consumer that it waited for. */
export function purgeTopic(store: Store, caller: Caller, id: number, after: number): Promise<BulkOutcome> {
  return store.transact(async (tx) => {
    const topic = await lockOwned(tx, caller, Topic, id);
    const found = await readWaitingDeliveries(tx, id, after, LIMITS.bulkItems + 1);
    const count = await dropDeliveries(tx, idsOf(found.slice(0, LIMITS.bulkItems)));
    if (count > 0) tx.announce(id, { type: "topic", appId: topic.appId });
    await audit(tx, caller, "purgeTopic", topic, { name: topic.name, count });
    return { count, last: found[LIMITS.bulkItems]?.messageId ?? null };
  });
}
