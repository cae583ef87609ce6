import { findTopicsToAdopt, readWaitingDeliveries } from "../../database";
import { Delivery, Topic, type Job } from "../../entities";
import { idsOf, weight } from "../../rules";
import type { Tx } from "../transaction/tx";

// The first job to join a topic is its heir: it gets the messages that have waited there for a consumer. A large
// backlog takes several transactions. Meanwhile the heir's new messages join the backlog, so that they keep their order.

/** A delivery is read, and then written. */
const DELIVERY_WEIGHT = weight(2);

/** Gives the heir up to `most` waiting messages. The topic is locked. */
export async function adoptSome(
  tx: Tx,
  topic: Topic,
  heirId: number,
  most = Math.floor(tx.budget.left / DELIVERY_WEIGHT) + 1,
): Promise<void> {
  const found = await readWaitingDeliveries(tx, topic.id, (topic.adoptedThrough ?? 0) + 1, most, 0);
  await tx.set(Delivery, idsOf(found), { jobId: heirId });
  tx.budget.used += found.length * DELIVERY_WEIGHT;
  const more = found.length === most;
  if (found.length > 0) {
    tx.counts.adoptedMessages(heirId, found.length);
    tx.wakeClaims(topic.appId, heirId);
  }
  if (more) tx.wakeDuty("adopt");
  else if (topic.heirId === null) return;
  await tx.change(topic, {
    heirId: more ? heirId : null,
    adoptedThrough: more ? (found.at(-1)?.messageId ?? null) : null,
  });
}

/** For topics that are locked, and the first job to join each. */
export async function adoptWaitingMessages(tx: Tx, heirs: Map<Topic, Pick<Job, "id">>): Promise<void> {
  if (heirs.size === 0) return;
  const waiting = new Set(await findTopicsToAdopt(tx, idsOf([...heirs.keys()])));
  for (const [topic, job] of heirs) if (waiting.has(topic.id)) await adoptSome(tx, topic, job.id);
}

/** For a job that leaves the topic, which is locked. What is its own cannot stay behind, or the next to join would get it. */
export async function finishAdopting(tx: Tx, topic: Topic | undefined, job: Pick<Job, "id">): Promise<void> {
  while (topic?.heirId === job.id) await adoptSome(tx, topic, job.id, Math.ceil(tx.budget.size / DELIVERY_WEIGHT));
}
