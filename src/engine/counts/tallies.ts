import { build, readTallyShards, type Reader } from "../../database";
import { Tally, type TallySubject, type WorkStats } from "../../entities";
import { SECOND } from "../../rules";
import { COUNT_OF } from "../transaction/count-changes";

const SUMMED = [
  ...Object.values(COUNT_OF),
  "messages",
  "attempts",
  "errors",
  "itemsTotal",
  "itemsSucceeded",
  "busyMs",
] as const;

/** Sums the shards. Every id asked for gets an entry. */
export async function readTallies(
  reader: Reader,
  subject: TallySubject,
  ids: readonly number[],
): Promise<Map<number, Tally>> {
  const totals = new Map(ids.map((subjectId) => [subjectId, build(Tally, { subject, subjectId })]));
  const shards = await readTallyShards(reader, subject, ids);
  for (const shard of shards.sort((a, b) => (a.lastActiveAt ?? 0) - (b.lastActiveAt ?? 0))) {
    const total = totals.get(shard.subjectId);
    if (!total) continue;
    for (const count of SUMMED) total[count] += shard[count];
    total.lastActiveAt = shard.lastActiveAt;
    total.lastState = shard.lastState;
    total.lastKey = shard.lastKey ?? total.lastKey;
    total.lastTraceId = shard.lastTraceId ?? total.lastTraceId;
    if ((shard.lastSuccessAt ?? 0) > (total.lastSuccessAt ?? 0)) total.lastSuccessAt = shard.lastSuccessAt;
  }
  return totals;
}

export const safeSum = (sum: number): number => Math.min(sum, Number.MAX_SAFE_INTEGER);

export function statsOf({ attempts, errors, itemsTotal, itemsSucceeded, busyMs }: Tally): WorkStats {
  const busySeconds = busyMs / SECOND;
  const itemsPerSecond = busyMs > 0 ? itemsTotal / busySeconds : null;
  return {
    attempts,
    errors,
    itemsTotal: safeSum(itemsTotal),
    itemsSucceeded: safeSum(itemsSucceeded),
    busySeconds,
    itemsPerSecond,
  };
}
