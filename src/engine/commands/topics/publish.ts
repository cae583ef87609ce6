import { appIdsByName } from "../../../database/queries/definitions";
import { checkItems } from "../../../rules/input/checks";
import { distinct } from "../../../rules/values/lists";
import type { Caller } from "../../access/caller";
import { mustCover } from "../../access/lookup";
import { addressMessages, publish, type MessageDraft } from "../../topics/publish";
import { lockTopics } from "../../topics/topics";
import type { Store } from "../../transaction/store";

export function publishMessages(store: Store, caller: Caller, app: string, drafts: MessageDraft[]) {
  checkItems("messages", drafts);
  return store.transact(async (tx) => {
    const appIds = await appIdsByName(tx, distinct([app, ...drafts.map((draft) => draft.app)]));
    const sender = { caller, appId: mustCover(caller, appIds, app), producerId: null, traceId: caller.traceId };
    const parcels = addressMessages("messages", drafts, sender, appIds, tx.now);
    const published = await publish(tx, parcels, await lockTopics(tx, parcels, "shared"));
    return { published, dropped: drafts.length - published };
  });
}
