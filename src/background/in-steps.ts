import { monotonicOf, type Clock } from "../rules";
import type { DutySpec } from "./duty";

/** A duty that makes a long pass at intervals, one step on each call. A pass that fails starts anew. */
export function inSteps(clock: Clock, every: number, startPass: () => AsyncGenerator<void>): DutySpec {
  const monotonic = monotonicOf(clock);
  let pass: { steps: AsyncGenerator<void>; began: number } | null = null;
  async function work() {
    const current = pass ?? { steps: startPass(), began: monotonic.now() };
    pass = null;
    if ((await current.steps.next()).done) return clock.now() + current.began + every - monotonic.now();
    pass = current;
    return clock.now();
  }
  return { work, every };
}
