import { In, MoreThan, Not } from "typeorm";
import { Topic } from "../../../entities";
import { adoptSome } from "../../topics";
import type { Store } from "../../transaction/store";

/** Goes on with the topics whose first consumer is still being given their backlog. Returns now if more may wait. */
export async function adoptBacklogs(store: Store): Promise<number | null> {
  const failed = store.failedIn("adopt", "topics");
  const ids = await store.reader.findIds(Topic, { heirId: MoreThan(0), id: Not(In(failed.skipped)) }, 100);
  for (const id of ids) {
    await failed.isolate([id], () =>
      store.transact(async (tx) => {
        const [topic] = await tx.lock(Topic, [id]);
        if (topic?.heirId) await adoptSome(tx, topic, topic.heirId);
      }),
    );
  }
  return ids.length > 0 ? store.clock.now() : null;
}
