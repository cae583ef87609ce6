import { findExpiredAttempts, readStillExpired } from "../../../database";
import { failure, type Attempt } from "../../../entities";
import { byId, idsOf, required, SECOND } from "../../../rules";
import { withRuns } from "../../runs";
import type { Lease, LeaseResult } from "../../tasks";
import type { Store, Tx } from "../../transaction/store";
import { endLeases, runIdsOf } from "./end-tasks";

function resultOf(lease: Lease, { expiresAt, timeoutAt }: Pick<Attempt, "expiresAt" | "timeoutAt">): LeaseResult {
  const { startedAt, leaseMs } = lease.attempt;
  const [outcome, message] =
    timeoutAt <= expiresAt
      ? (["TIMED_OUT", `It ran longer than the job's timeout of ${(timeoutAt - startedAt) / SECOND} seconds.`] as const)
      : (["LOST", `Its worker did not extend the lease within ${leaseMs / SECOND} seconds.`] as const);
  return { lease, outcome, error: failure(outcome, message) };
}

/** Ends attempts that are lost or timed out. Returns when the next may be. */
export async function sweepLeases(store: Store): Promise<number | null> {
  const { reader, db } = store;
  const failed = store.failedIn("sweep", "attempts");
  const { next, attempts } = await findExpiredAttempts(reader, db.availability.since, failed.search(1000));
  // Another gateway may have granted these by a clock that has been set back, of which this one has not heard yet.
  if (attempts.length > 0) await db.availability.confirm();

  const found = byId(attempts);
  const sweep = (tx: Tx, ids: number[]) => {
    const some = ids.map((id) => required(found, id));
    return withRuns(tx, { ids: runIdsOf(some) }, (runs) =>
      endLeases(runs, new Map(some.map((attempt) => [attempt, "LOST"])), async (live) => {
        // A heartbeat may have come in before the lock.
        const expired = byId(await readStillExpired(tx, ids, db.availability.since, tx.now));
        return live
          .filter(({ attempt }) => expired.has(attempt.id))
          .map((lease) => resultOf(lease, required(expired, lease.attempt.id)));
      }),
    );
  };
  await failed.isolate(idsOf(attempts), (some) => store.inParts(some, sweep));
  return next;
}
