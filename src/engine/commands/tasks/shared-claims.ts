import { LRUCache } from "lru-cache";
import { groupBy } from "../../../rules";
import { Merger } from "../../transaction/merger";
import type { Store } from "../../transaction/store";
import { claimTogether, type ClaimOutcome, type Look } from "./claim";

/** What a claim counts as in a shared transaction, at least. */
const SMALLEST_CLAIM = 10;

/** How many workers share a job's free slots: those given, and the others that wait for it on this gateway. */
export type Rivals = (workerIds: number[], jobId: number) => number;

/** Lets claims for the same jobs that arrive together share one look at the queues, and one commit. */
export class SharedClaims {
  /** A worker never changes its app. One that is not known here yet looks alone. */
  private readonly appOf = new LRUCache<number, number>({ max: 20_000 });
  private readonly mergers = new Map<string, Merger<Look, ClaimOutcome | null>>();

  constructor(
    private readonly store: Store,
    private readonly rivals: Rivals,
  ) {}

  async look(look: Look): Promise<ClaimOutcome> {
    const { workerId, jobs, handlers, limit, ahead, waitMs } = look.request;
    const kind = JSON.stringify([this.appOf.get(workerId) ?? -workerId, waitMs > 0, jobs, handlers]);
    for (;;) {
      const merger =
        this.mergers.get(kind) ??
        new Merger(
          (looks: Look[]) => this.carryOut(looks),
          () => this.mergers.delete(kind),
        );
      this.mergers.set(kind, merger);
      const outcome = await merger.submit(look, Math.max(limit + ahead, SMALLEST_CLAIM));
      if (!outcome) continue;
      this.appOf.set(workerId, outcome.appId);
      return outcome;
    }
  }

  /** A worker's second claim may repeat its first, so it waits for the next transaction. */
  private async carryOut(looks: Look[]): Promise<(ClaimOutcome | null)[]> {
    const ofWorker = groupBy(looks, ({ request }) => request.workerId);
    const firsts = [...ofWorker.values()].map(([first]) => first as Look);
    const waits = looks.some(({ request }) => request.waitMs > 0);
    const rivals = (jobId: number) => (waits ? this.rivals([...ofWorker.keys()], jobId) : 1);
    const outcomes = await this.store.transact((tx) => claimTogether(tx, firsts, rivals));
    return looks.map((look) => outcomes[firsts.indexOf(look)] ?? null);
  }
}
