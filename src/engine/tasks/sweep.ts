import { sql, useIndex } from "../../database/sql";
import { Attempt } from "../../entities";
import { SECOND } from "../../rules/time/durations";
import { byId, required } from "../../rules/values/lists";
import { RunSet } from "../runs/run-set";
import type { Store } from "../store";
import type { Tx } from "../tx";
import type { Ending } from "./endings";
import { finishAttempts } from "./finish";
import { LEASE_COLUMNS, lockLeases, type Lease } from "./leases";

const BATCH = 1000;
const OPEN = sql`${useIndex("attempts_by_outcome")} WHERE outcome IS NULL`;

/** When the sweep may take a lease. One from before an outage first gets a whole lease length to be heard from. */
function takenAt(availableSince: number) {
  const ends = sql`CASE WHEN expires_at < timeout_at THEN expires_at ELSE timeout_at END`;
  const grace = sql`${availableSince} + lease_ms`;
  return sql`CASE WHEN started_at < ${availableSince} AND ${ends} < ${grace} THEN ${grace} ELSE ${ends} END`;
}

function endingOf(lease: Lease, { expiresAt, timeoutAt }: Pick<Attempt, "expiresAt" | "timeoutAt">): Ending {
  const { startedAt, leaseMs } = lease.attempt;
  const [outcome, message] =
    timeoutAt <= expiresAt
      ? (["TIMED_OUT", `It ran longer than the job's timeout of ${(timeoutAt - startedAt) / SECOND} seconds.`] as const)
      : (["LOST", `Its worker did not extend the lease within ${leaseMs / SECOND} seconds.`] as const);
  return { lease, outcome, error: { code: outcome, message, stack: null } };
}

/** Ends attempts that are lost or timed out. Returns when the next may be. */
export async function sweepLeases(store: Store): Promise<number | null> {
  const failed = store.failedIn("sweep", "attempts");
  const open = sql`${OPEN} ${failed.except}`;
  const next = await store.reader.value(sql`SELECT MIN(${takenAt(store.db.availableSince)}) FROM attempts ${open}`);
  if (next === null || next > store.clock.now()) return next;
  const overdue = sql`${open} AND ${takenAt(store.db.availableSince)} <= ${store.clock.now()} LIMIT ${BATCH}`;
  const found = byId(await store.reader.select(Attempt, overdue, LEASE_COLUMNS));
  // Another gateway may have granted these by a clock that has been set back, of which this one has not heard yet.
  await store.db.availability.confirm();
  const sweep = async (tx: Tx, ids: number[]) => {
    const attempts = ids.map((id) => required(found, id));
    const runs = await RunSet.open(
      tx,
      attempts.map((attempt) => attempt.runId),
    );
    const leases = await lockLeases(tx, attempts);
    // A heartbeat may have come in before the lock.
    const still = sql`${useIndex("PRIMARY")} WHERE id IN ${ids} AND ${takenAt(store.db.availableSince)} <= ${tx.now}`;
    const times = byId(await tx.select(Attempt, still, ["id", "expiresAt", "timeoutAt"]));
    const endings = leases.flatMap((lease) => {
      const time = times.get(lease.attempt.id);
      return time ? endingOf(lease, time) : [];
    });
    await finishAttempts(runs, endings);
  };
  await failed.isolate([...found.keys()], (some) => store.inParts(some, sweep));
  return next;
}
