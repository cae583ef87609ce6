import type { Meter } from "../../database";
import { BUDGETS, weight } from "../../rules";

/** Rolls back a transaction that is too large, so that its caller can do the work in smaller ones. */
export class OverBudget extends Error {}

export class TransactionMeter implements Meter {
  used = 0;

  /** `divisible` says that the work can be split. Work that must commit as one is counted, but never stopped. */
  constructor(public divisible: boolean) {}

  /** Stops the transaction before a read that it cannot afford. */
  expect(rows: number, bytes = 0): void {
    if (this.divisible && this.used + weight(rows, bytes) > BUDGETS.transaction) throw new OverBudget();
  }

  spend(rows: number, bytes: number): void {
    this.expect(rows, bytes);
    this.used += weight(rows, bytes);
  }
}
