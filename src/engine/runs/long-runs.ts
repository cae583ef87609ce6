// A gateway keeps a snapshot of a long run's visits, and reads only those that have changed since. So a step costs the
// same however many came before it. A short run is read whole, which spares its visits a change of their index.
import { readVisitsSince, type Reader } from "../../database";
import type { Visit } from "../../entities";
import { byId, groupBy } from "../../rules";
import type { RunCache, VisitSnapshot } from "../transaction/run-cache";

/** Every gateway on a database must agree on this. */
export const LONG_RUN = { visits: 16 };

export const isLong = (visits: readonly Visit[]): boolean => visits.length >= LONG_RUN.visits;

export const revisionOf = (visits: readonly Visit[]): number =>
  visits.reduce((highest, { revision }) => Math.max(highest, revision), 0);

const withChanges = ({ visits }: VisitSnapshot, changed: Visit[] = []) =>
  changed.length === 0 ? visits : [...byId([...visits, ...changed]).values()];

/** The snapshots that the gateway has of these runs, brought up to date. The cache itself is left as it is. */
export async function readKnownVisits(
  reader: Reader,
  cache: RunCache,
  runIds: readonly number[],
): Promise<Map<number, readonly Readonly<Visit>[]>> {
  const { visits } = cache.parts;
  const known = runIds.flatMap((runId) => {
    const snapshot = visits.get(runId);
    return snapshot ? { runId, ...snapshot } : [];
  });
  if (known.length === 0) return new Map();
  const changed = groupBy(await readVisitsSince(reader, known), (visit) => visit.runId);
  return new Map(known.map((snapshot) => [snapshot.runId, withChanges(snapshot, changed.get(snapshot.runId))]));
}

/** The visits must have been committed. */
export function keepVisits(cache: RunCache, runId: number, visits: readonly Readonly<Visit>[]): void {
  cache.parts.visits.set(runId, { revision: revisionOf(visits), visits });
}
