import { build } from "../../database/session";
import { sql, type Lock } from "../../database/sql";
import { Topic } from "../../entities";
import { distinct, idsOf } from "../../rules/values/lists";
import type { Tx } from "../tx";

type Address = Pick<Topic, "appId" | "name">;

export const addressKey = ({ appId, name }: Address): string => `${appId} ${name}`;

/**
 * Finds the topics, making those that are new, and locks them. A publisher shares the lock and a joining consumer
 * takes it alone, so each message is either waiting when the consumer joins or addressed to it.
 */
export async function openTopics(tx: Tx, addresses: Address[], lock: Lock): Promise<Map<string, Topic>> {
  const wanted = new Map(addresses.map((address) => [addressKey(address), address]));
  const [appIds, names] = [
    distinct(addresses.map((address) => address.appId)),
    distinct(addresses.map((address) => address.name)),
  ];
  const known = (await tx.select(Topic, sql`WHERE app_id IN ${appIds} AND name IN ${names}`)).filter((topic) =>
    wanted.delete(addressKey(topic)),
  );
  const added = await tx.insert(
    Topic,
    [...wanted.values()].map(({ appId, name }) => build(Topic, { appId, name })),
  );
  const locked = tx.singleWriter ? known : await tx.lock(Topic, idsOf(known), lock);
  return new Map([...locked, ...added].map((topic) => [addressKey(topic), topic]));
}

/** Locks an app's topics of these names alone, for jobs to join. */
export async function topicsToJoin(tx: Tx, appId: number, names: string[]): Promise<Map<string, Topic>> {
  const addresses = names.map((name) => ({ appId, name }));
  const topics = names.length === 0 ? [] : (await openTopics(tx, addresses, "exclusive")).values();
  return new Map([...topics].map((topic) => [topic.name, topic]));
}
