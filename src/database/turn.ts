// SQLite answers without leaving the event loop's turn, so a long chain of work would keep every socket and timer
// waiting. The event loop is the process's, and so is this count.
import { setImmediate } from "node:timers/promises";
import { BUDGETS } from "../rules";

/** For work that costs more than its bytes say, such as filling templates or reading long numbers. */
const LONGEST_TURN_MS = 50;

let turn: { used: number; began: number; over: Promise<void>; next?: Promise<void> } | null = null;

const thisTurn = () =>
  (turn ??= { used: 0, began: performance.now(), over: setImmediate().then(() => void (turn = null)) });

export function spendTurn(weight: number): void {
  thisTurn().used += weight;
}

/** One immediate is not enough: from a socket's callback, it comes before any timer or other socket has had a turn. */
export const nextTurn = (): Promise<void> => (thisTurn().next ??= thisTurn().over.then(() => setImmediate()));

/** What to wait for before doing more, if this share of the turn's budget is spent. */
export function turnIsOver(share = 1): Promise<void> | null {
  const { used, began } = thisTurn();
  return used >= share * BUDGETS.turn || performance.now() - began > LONGEST_TURN_MS ? nextTurn() : null;
}

/** Waits for a turn that has room. For work that thousands may want to do at the same moment. */
export async function takeTurn(weight = 0, share = 1): Promise<void> {
  for (let wait = turnIsOver(share); wait; wait = turnIsOver(share)) await wait;
  spendTurn(weight);
}

/** Maps items whose cost a user decides, and lets others have a turn in between. */
export async function mapInTurns<T, R>(items: Iterable<T>, work: (item: T, at: number) => R): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) {
    if (turnIsOver()) await takeTurn();
    results.push(work(item, results.length));
  }
  return results;
}
