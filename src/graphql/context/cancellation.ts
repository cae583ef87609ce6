import type { Engine } from "../../engine/engine";
import type { Identity, Results } from "../execution/pipeline";

/** Without a reason, each abort builds an exception with a stack, and thousands of subscribers may leave at once. */
const LEFT = new DOMException("The client has left", "AbortError");

/** Ends an operation that waits or streams: when its client goes, or with the refusal when its key stops working. */
export class Cancellation {
  private controller: AbortController | null = null;
  private unwatch: (() => void) | null = null;
  private cut = false;

  constructor(
    private readonly engine: Engine,
    private readonly identity: Identity,
  ) {}

  readonly signal = (): AbortSignal => {
    if (!this.controller) {
      const controller = (this.controller = new AbortController());
      const { key } = this.identity.origin;
      if (this.cut) controller.abort(LEFT);
      else if (key) this.unwatch = this.engine.keyring.watch(key, (refusal) => controller.abort(refusal));
    }
    return this.controller.signal;
  };

  readonly end = (): void => {
    this.cut = true;
    this.unwatch?.();
    this.controller?.abort(LEFT);
  };

  /** A generator cannot be returned from while it waits for an event, so leaving it cuts the line first. */
  tie(results: Results): Results {
    const leave = results.return.bind(results);
    results.return = () => {
      this.end();
      return leave();
    };
    return results;
  }
}
