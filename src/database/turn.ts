import { setImmediate } from "node:timers/promises";
import { BUDGETS } from "../rules/limits/budget";

// SQLite answers without leaving the event loop's turn, so a long chain of work would keep every socket and timer
// waiting. The event loop is the process's, and so is this count.
let used = 0;
let nextTurn: Promise<void> | null = null;

export function spendTurn(weight: number): void {
  used += weight;
}

/** What to wait for before doing more, if this turn's budget is spent. */
export function turnIsOver(): Promise<void> | null {
  if (used < BUDGETS.turn) return null;
  return (nextTurn ??= setImmediate().then(() => void ([used, nextTurn] = [0, null])));
}

/** Waits for a turn that has room. For work that thousands may want to do at the same moment. */
export async function takeTurn(weight: number): Promise<void> {
  for (let wait = turnIsOver(); wait; wait = turnIsOver()) await wait;
  spendTurn(weight);
}
