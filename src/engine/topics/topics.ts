import { build, readTopicsByName } from "../../database";
import { Topic } from "../../entities";
import { byName, distinct, idsOf, pluck } from "../../rules";
import type { Tx } from "../transaction/tx";

export type Address = Pick<Topic, "appId" | "name">;
/** By `addressKey`. */
export type Topics = Map<string, Topic>;

export const addressKey = ({ appId, name }: Address): string => `${appId} ${name}`;

/**
 * Locks those of the topics that exist. A publisher shares the lock and a joining consumer takes it alone, so each
 * message is either waiting when the consumer joins or addressed to it.
 */
export async function lockTopics(tx: Tx, addresses: Address[], kind: "shared" | "exclusive"): Promise<Topics> {
  if (addresses.length === 0) return new Map();
  const wanted = new Set(addresses.map(addressKey));
  const found = await readTopicsByName(tx, distinct(pluck(addresses, "appId")), distinct(pluck(addresses, "name")));
  const known = found.filter((topic) => wanted.has(addressKey(topic)));
  // With one writer, they cannot change between the read and a lock.
  if (tx.singleWriter) tx.locks.take(Topic, idsOf(known), true);
  const locked = tx.singleWriter ? known : await tx.lock(Topic, idsOf(known), kind);
  return new Map(locked.map((topic) => [addressKey(topic), topic]));
}

/** Makes those that `lockTopics` did not find. Two gateways that race meet at the unique index, and the loser tries again. */
export async function addMissingTopics(tx: Tx, addresses: Address[], topics: Topics): Promise<void> {
  const added: Topic[] = [];
  for (const { appId, name } of addresses) {
    const key = addressKey({ appId, name });
    if (!topics.has(key)) added.push(topics.set(key, build(Topic, { appId, name })).get(key) as Topic);
  }
  await tx.insert(Topic, added);
}

/** Locks an app's topics of these names alone, for jobs to join. By name. */
export async function topicsToJoin(tx: Tx, appId: number, names: string[]): Promise<Map<string, Topic>> {
  const addresses = names.map((name) => ({ appId, name }));
  const topics = await lockTopics(tx, addresses, "exclusive");
  await addMissingTopics(tx, addresses, topics);
  return byName([...topics.values()]);
}
