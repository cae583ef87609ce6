import { Task, type GrantedLease } from "../../../entities";
import { byId, groupBy, idsOf, pluck, required } from "../../../rules";
import {
  deal,
  findReadyTasks,
  mayWaitInWorker,
  mergeByAge,
  openAttempts,
  type Candidate,
  type Claimant,
  type Offer,
  type Reading,
} from "../../tasks";
import { cutBatches, findBatches } from "../../topics";
import type { Tx } from "../../transaction/store";

export interface Asking extends Claimant {
  limit: number;
  /** How many tasks it takes beyond its limit, to start when it has room. */
  ahead: number;
  /** The handlers whose tasks those may be. Null: all. */
  quickHandlers: ReadonlySet<string> | null;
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

/** Leases the best of what the jobs offer, `most` tasks in all. Gives each claim's leases, and the offers with work left. */
export async function handOut(
  tx: Tx,
  offers: Offer[],
  claims: Asking[],
  most: number,
): Promise<{ leases: GrantedLease[][]; undrained: Offer[] }> {
  const ready = await findReadyTasks(tx, offers, most);
  const batches = await findBatches(tx, offers, ready.best, most);
  const ranked = tx.budget.take(mergeByAge(ready.best, batches.best).slice(0, most), (candidate) => candidate.weight);

  const jobs = byId(pluck(offers, "job"));
  const shares = new Map(offers.map(({ job, share }) => [job.id, share]));
  const hands = claims.map(({ limit, ahead, quickHandlers }) => ({
    limit,
    ahead,
    // A batch is cut as late as can be, so that it is full.
    acceptsAhead(candidate: (typeof ranked)[number]) {
      const job = required(jobs, candidate.jobId);
      return "row" in candidate && mayWaitInWorker(job, candidate.row) && (quickHandlers?.has(job.handler) ?? true);
    },
  }));
  const dealt = deal(ranked, hands, (jobId) => required(shares, jobId));
  const chosen = dealt.flat();

  const cut = await cutBatches(
    tx,
    chosen.filter((candidate) => "deliveries" in candidate),
  );
  const partial = chosen.filter((candidate) => "row" in candidate).filter(({ row }) => !(row instanceof Task));
  const read = byId(await tx.lazy.byIds(Task, idsOf(pluck(partial, "row"))));
  const taskOf = (candidate: (typeof ranked)[number]) =>
    "row" in candidate ? (read.get(candidate.row.id) ?? (candidate.row as Task)) : required(cut, candidate);
  const leases = await openAttempts(
    tx,
    jobs,
    claims.map((claim, at) => ({ claim, tasks: dealt[at]?.map(taskOf) ?? [] })),
  );
  return { leases, undrained: undrained(tx, offers, chosen, ready, batches) };
}
