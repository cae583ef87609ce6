import { sql, useIndex } from "../../database/sql";
import { Delivery, Message, Topic } from "../../entities";
import { LIMITS } from "../../rules/limits/limits";
import { distinct, idsOf } from "../../rules/values/lists";
import type { Caller } from "../access/caller";
import { lockOwned } from "../access/lookup";
import { audit } from "../audit";
import type { Store } from "../store";
import type { BulkOutcome } from "../tasks/bulk";
import type { Tx } from "../tx";

/** Deletes deliveries, and each message whose last one that was. Returns how many it deleted. */
export async function eraseDeliveries(
  tx: Tx,
  ids: number[],
  applies: (delivery: Delivery) => boolean,
): Promise<number> {
  // Under the topic's lock, so that two transactions cannot each leave a message to the other.
  await tx.lock(
    Topic,
    (await tx.byIds(Delivery, ids, ["topicId"])).map((delivery) => delivery.topicId),
  );
  const deliveries = (await tx.lock(Delivery, ids)).filter(applies);
  if (deliveries.length === 0) return 0;
  for (const delivery of deliveries) if (delivery.taskId === 0) tx.counts.waitingMessages(delivery, -1);
  await tx.delete(Delivery, idsOf(deliveries));
  const messageIds = distinct(deliveries.map((delivery) => delivery.messageId));
  const held = new Set(await tx.values(sql`SELECT message_id FROM deliveries WHERE message_id IN ${messageIds}`));
  await tx.delete(
    Message,
    messageIds.filter((id) => !held.has(id)),
  );
  return deliveries.length;
}

/** Deletes those of the deliveries that no task has taken meanwhile. */
export const dropDeliveries = (tx: Tx, ids: number[]): Promise<number> =>
  eraseDeliveries(tx, ids, (delivery) => delivery.taskId === 0);

/** Counts as Topic.messageCount does: a message once for each consumer that it waited for. */
export function purgeTopic(store: Store, caller: Caller, id: number, after: number): Promise<BulkOutcome> {
  return store.transact(async (tx) => {
    const topic = await lockOwned(tx, caller, Topic, id);
    const found = await tx.select(
      Delivery,
      sql`${useIndex("deliveries_by_topic")} WHERE topic_id = ${id} AND task_id = 0 AND message_id >= ${after}
          ORDER BY message_id LIMIT ${LIMITS.bulkItems + 1}`,
      ["id", "messageId"],
    );
    const count = await dropDeliveries(tx, idsOf(found.slice(0, LIMITS.bulkItems)));
    if (count > 0) tx.events.add(id, { type: "topic", appId: topic.appId });
    await audit(tx, caller, "purgeTopic", topic, { name: topic.name, count });
    return { count, last: found[LIMITS.bulkItems]?.messageId ?? null };
  });
}
