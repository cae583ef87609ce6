import type { ExecutionResult } from "graphql";
import { isOutage } from "../../database";
import { patiently, type Event } from "../../events";
import { pluck, Refusal } from "../../rules";
import type { Context } from "../context/context";
import type { Variables } from "../limits/variables";
import { asGraphQLError } from "./errors";
import type { Operation } from "./operation";
import { SharedResults } from "./shared-results";

/** A subscription's results as JSON text, some at a time. */
export type Results = AsyncGenerator<Iterable<string>, void>;

/** Events that are over the limits of a reply together, and may not be apart. */
class TooManyAtOnce extends Error {}

/** A slow reader may still be in the middle of these when it leaves, or when its key is revoked. */
function* untilAborted(results: string[], signal: AbortSignal): Iterable<string> {
  for (const result of results) if (!signal.aborted) yield result;
}

export class Streams {
  private readonly shared = new SharedResults();

  constructor(private readonly serialise: (result: ExecutionResult) => string) {}

  /**
   * Executes up to `atOnce` of a page's events together, each time with fresh loaders. An error that ends the stream is
   * its last result.
   */
  async *open(
    pages: AsyncIterable<Event[]>,
    context: Context,
    operation: Operation,
    variables: Variables,
    atOnce: number,
  ): Results {
    const signal = context.signal();
    const resultsOf = this.shared.join(operation.shapeOf(variables), context.caller.key, async (events) => {
      const fresh = context.afresh();
      const results = await Promise.all(events.map(async (event) => operation.execute(fresh, variables, event)));
      const outage = pluck(
        results.flatMap((result) => result.errors ?? []),
        "originalError",
      ).find(isOutage);
      if (outage) throw outage;
      if (fresh.budget.exhausted && events.length > 1) throw new TooManyAtOnce();
      return results.map((result) => this.serialise(fresh.budget.limit(result)));
    });
    try {
      for await (const page of pages) {
        for (let from = 0, size = atOnce; from < page.length && !signal.aborted;) {
          const events = page.slice(from, from + size);
          try {
            yield untilAborted(await patiently(() => resultsOf(events), signal), signal);
            from += events.length;
          } catch (error) {
            if (!(error instanceof TooManyAtOnce)) throw error;
            size = Math.ceil(events.length / 2);
          }
        }
      }
      if (signal.reason instanceof Refusal) throw signal.reason;
    } catch (error) {
      yield [this.serialise({ errors: [asGraphQLError(error)] })];
    }
  }
}
