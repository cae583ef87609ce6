import { Worker, type GrantedLease } from "../../../entities";
import { byId, groupBy, pluck, required } from "../../../rules";
import { lockOwned, type Caller } from "../../access";
import {
  findReadyTasks,
  findServedJobs,
  leasesUnderKey,
  makeOffers,
  mergeByAge,
  openAttempts,
  type Candidate,
  type Offer,
  type Reading,
} from "../../tasks";
import { cutBatches, findBatches } from "../../topics";
import type { Store, Tx } from "../../transaction/store";
import { livingAppOf, markSeen } from "../../workers/presence";

export interface ClaimRequest {
  caller: Caller;
  workerId: number;
  jobs: string[];
  handlers: string[];
  limit: number;
  claimKey: string | null;
  waitMs: number;
}

export interface ClaimOutcome {
  leases: GrantedLease[];
  appId: number;
  appEnabled: boolean;
  /** The jobs that the worker could be handed work of. */
  jobIds: Set<number>;
  /** Those of them that have nothing left for anyone. */
  drained: Set<number>;
  /** When work may appear with no event to tell of it: a delayed message, a probe, the end of quiet hours. */
  retryAt: number | null;
  /** The worker has disconnected since it asked. */
  gone: boolean;
}

/** The jobs that may have work left, after the chosen are handed out. */
function undrained(
  tx: Tx,
  offers: Offer[],
  chosen: Candidate[],
  ready: Reading<Candidate>,
  batches: Reading<Candidate>,
) {
  const taken = groupBy(chosen, (candidate) => candidate.jobId);
  return offers.filter(({ job: { id, appId }, head }) => {
    const locked = (ready.found.get(id)?.length ?? 0) + (batches.found.get(id)?.length ?? 0);
    const left = locked > (taken.get(id)?.length ?? 0);
    // Other claims passed over what this one locked and left, and may be asleep now.
    if (left && !tx.singleWriter) tx.wakeClaims(appId, id);
    return (
      left || (head.task !== null && !ready.emptied.has(id)) || (head.messageAt !== null && !batches.emptied.has(id))
    );
  });
}

/**
 * One look for work. `rivals` says how many workers on this gateway share a job's free slots. `again` marks a
 * later look of a waiting claim, which is no sign of life.
 */
export function claimOnce(
  store: Store,
  request: ClaimRequest,
  rivals: (jobId: number) => number,
  again: boolean,
): Promise<ClaimOutcome> {
  return store.transact(async (tx) => {
    // The worker's row makes a repeated claim wait for the one that it repeats.
    const worker = await lockOwned(tx, request.caller, Worker, request.workerId, "workerId");
    const app = await livingAppOf(tx, worker);
    const outcome: ClaimOutcome = {
      leases: [],
      appId: worker.appId,
      appEnabled: app.enabled,
      jobIds: new Set(),
      drained: new Set(),
      retryAt: null,
      gone: again && !worker.online,
    };
    if (!again) await markSeen(tx, request.caller, worker);
    if (request.claimKey !== null) outcome.leases = await leasesUnderKey(tx, worker, request.claimKey);
    const served = await findServedJobs(tx, worker.appId, request.jobs, request.handlers);
    if (outcome.leases.length > 0 || outcome.gone || !worker.enabled) return outcome;

    const { offers, retryAt } = await makeOffers(tx, served, app.enabled, request.limit, rivals);
    const ready = await findReadyTasks(tx, offers, request.limit);
    const batches = await findBatches(tx, offers, ready.best, request.limit);
    const ranked = mergeByAge(ready.best, batches.best).slice(0, request.limit);
    const chosen = tx.budget.take(ranked, (candidate) => candidate.weight);
    const cut = await cutBatches(
      tx,
      chosen.filter((candidate) => "deliveries" in candidate),
    );
    const taskIds = chosen.map((candidate) => ("id" in candidate ? candidate : required(cut, candidate)).id);
    const jobs = byId(pluck(offers, "job"));
    const claim = { ip: request.caller.ip, claimKey: request.claimKey ?? "" };
    outcome.leases = await openAttempts(tx, worker, claim, jobs, taskIds);
    outcome.jobIds = new Set(served.keys());
    outcome.drained = new Set(served.keys());
    for (const { job } of undrained(tx, offers, chosen, ready, batches)) outcome.drained.delete(job.id);
    outcome.retryAt = retryAt;
    return outcome;
  });
}
