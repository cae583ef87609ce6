import { findMessagesWithDeliveries } from "../../database";
import { Delivery, Message, Topic } from "../../entities";
import { distinct, idsOf, pluck } from "../../rules";
import type { Tx } from "../transaction/tx";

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
  const messageIds = distinct(pluck(deliveries, "messageId"));
  const held = new Set(await findMessagesWithDeliveries(tx, messageIds));
  await tx.delete(
    Message,
    messageIds.filter((id) => !held.has(id)),
  );
  return deliveries.length;
}

export const dropDeliveries = (tx: Tx, ids: number[]): Promise<number> =>
  eraseDeliveries(tx, ids, (delivery) => delivery.taskId === 0);
