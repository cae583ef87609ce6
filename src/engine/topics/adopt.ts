import { sql, useIndex } from "../../database/sql";
import { Delivery, Topic, type Job } from "../../entities";
import { weight } from "../../rules/limits/budget";
import { idsOf } from "../../rules/values/lists";
import type { Store } from "../store";
import type { Tx } from "../tx";

// The first job to join a topic is its heir: it gets the messages that have waited there for a consumer. A large
// backlog takes several transactions. Meanwhile the heir's new messages join the backlog, so that they keep their order.

/** A delivery is read, and then written. */
const DELIVERY_WEIGHT = weight(2);

/** Gives the heir up to `most` waiting messages. The topic is locked. */
async function adoptSome(tx: Tx, topic: Topic, heirId: number, most: number): Promise<void> {
  const found = await tx.select(
    Delivery,
    sql`${useIndex("deliveries_by_topic")} WHERE topic_id = ${topic.id} AND task_id = 0 AND job_id = 0
        AND message_id > ${topic.adoptedThrough ?? 0} ORDER BY message_id LIMIT ${most}`,
    ["id", "messageId"],
  );
  await tx.set(Delivery, idsOf(found), { jobId: heirId });
  tx.budget.used += found.length * DELIVERY_WEIGHT;
  const more = found.length === most;
  if (found.length > 0) {
    tx.counts.of("JOB", heirId).messages += found.length;
    tx.ready(topic.appId, heirId);
  }
  if (more) tx.due("adopt", tx.now);
  else if (topic.heirId === null) return;
  topic.heirId = more ? heirId : null;
  topic.adoptedThrough = more ? (found.at(-1)?.messageId ?? null) : null;
  await tx.update(Topic, [topic], ["heirId", "adoptedThrough"]);
}

const roomIn = (tx: Tx) => Math.floor(tx.budget.left / DELIVERY_WEIGHT) + 1;

/** For topics that are locked, and the first job to join each. */
export async function adoptWaitingMessages(tx: Tx, heirs: Map<Topic, Pick<Job, "id">>): Promise<void> {
  if (heirs.size === 0) return;
  const waiting = new Set(
    await tx.values(sql`
      SELECT id FROM topics WHERE id IN ${idsOf([...heirs.keys()])} AND heir_id IS NULL
      AND EXISTS (SELECT 1 FROM deliveries WHERE topic_id = topics.id AND task_id = 0)
      AND EXISTS (SELECT 1 FROM deliveries WHERE task_id = 0 AND job_id = 0)`),
  );
  for (const [topic, job] of heirs) if (waiting.has(topic.id)) await adoptSome(tx, topic, job.id, roomIn(tx));
}

/** For a job that leaves the topic, which is locked. What is its own cannot stay behind, or the next to join would get it. */
export async function finishAdopting(tx: Tx, topic: Topic | undefined, job: Pick<Job, "id">): Promise<void> {
  while (topic?.heirId === job.id) await adoptSome(tx, topic, job.id, Math.ceil(tx.budget.size / DELIVERY_WEIGHT));
}

/** Goes on with the topics that have an heir. Returns now if more may wait. */
export async function adoptBacklogs(store: Store): Promise<number | null> {
  const failed = store.failedIn("adopt", "topics");
  const ids = await store.reader.values(
    sql`SELECT id FROM topics WHERE heir_id IS NOT NULL ${failed.except} LIMIT 100`,
  );
  for (const id of ids) {
    await failed.isolate([id], () =>
      store.transact(async (tx) => {
        const [topic] = await tx.lock(Topic, [id]);
        if (topic?.heirId) await adoptSome(tx, topic, topic.heirId, roomIn(tx));
      }),
    );
  }
  return ids.length > 0 ? store.clock.now() : null;
}
