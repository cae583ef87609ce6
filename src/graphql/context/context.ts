import type { Caller, Engine, Origin } from "../../engine";
import type { Tail } from "../../events";
import type { Refusal } from "../../rules";
import { Cancellation } from "./cancellation";
import { Loaders } from "./loaders";
import { ReplyBudget } from "./reply-budget";

export interface Services {
  engine: Engine;
  tail: Tail;
}

export class Context {
  readonly engine = this.services.engine;
  readonly store = this.engine.store;
  readonly reader = this.store.reader;
  readonly tail = this.services.tail;
  /** Set before execution, if the operation asks for it. */
  eventCursor = "";
  /** How many items the lists among its variables hold. */
  variableItems = 0;
  readonly budget = new ReplyBudget();
  private current: Loaders | null = null;

  constructor(
    private readonly services: Services,
    readonly origin: Origin,
    /** Why `origin` has no key. */
    readonly keyRefusal: Refusal | null = null,
    readonly cancellation = new Cancellation(services.engine.keyring, origin.key),
  ) {}

  get signal(): () => AbortSignal {
    return this.cancellation.signal;
  }

  get caller(): Caller {
    if (this.keyRefusal) throw this.keyRefusal;
    return this.origin as Caller;
  }

  get loaders(): Loaders {
    return (this.current ??= new Loaders(this.reader.meteredBy(this.budget)));
  }

  /** The same operation, with nothing loaded or spent. */
  afresh(): Context {
    const context = new Context(this.services, this.origin, this.keyRefusal, this.cancellation);
    context.variableItems = this.variableItems;
    return context;
  }

  /** What was loaded before a write may be out of date. */
  forgetLoaded(): void {
    this.current = null;
  }
}
