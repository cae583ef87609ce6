import type { Grant, Keyring } from "../../engine";

/** Without a reason, each abort builds an exception with a stack, and thousands of subscribers may leave at once. */
const LEFT = new DOMException("The client has left", "AbortError");

/** Stops an operation that waits or streams, when its client leaves or its key stops working. */
export class Cancellation {
  private controller?: AbortController;
  private unwatch?: () => void;
  private cancelled = false;

  constructor(
    private readonly keyring: Keyring,
    private readonly key: Grant | null,
  ) {}

  /** Made on first use, since most operations never wait. If the key stops working, its refusal is the reason. */
  readonly signal = (): AbortSignal => {
    if (!this.controller) {
      const controller = (this.controller = new AbortController());
      if (this.cancelled) controller.abort(LEFT);
      else if (this.key) this.unwatch = this.keyring.watch(this.key, (refusal) => controller.abort(refusal));
    }
    return this.controller.signal;
  };

  /** The transport calls this when the client has left, or has had its reply. */
  readonly cancel = (): void => {
    this.cancelled = true;
    this.unwatch?.();
    this.controller?.abort(LEFT);
  };
}
