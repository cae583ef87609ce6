import { readFile } from "node:fs";
import { nextTurn, spendTurn, takeTurn, turnIsOver } from "../../src/database/turn";
import { BUDGETS } from "../../src/rules/limits/budget";

afterEach(() => jest.restoreAllMocks());

it("waits for the timers as well, when the turn ends in the callback of a socket or a file", async () => {
  const timerHasFired = await new Promise((resolve) =>
    readFile(__filename, () => {
      let fired = false;
      setTimeout(() => (fired = true), 1);
      // The timer is due before the turn ends.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3);
      void nextTurn().then(() => resolve(fired));
    }),
  );

  expect(timerHasFired).toBe(true);
});

it("admits newcomers to their share of a turn, in order, and leaves the rest to work that has begun", async () => {
  jest.spyOn(performance, "now").mockReturnValue(0);
  await nextTurn();
  const admitted: number[] = [];

  const all = Promise.all([0, 1, 2, 3, 4].map((n) => takeTurn(BUDGETS.turn / 8, 0.25).then(() => admitted.push(n))));
  await Promise.resolve();

  expect(admitted).toEqual([0, 1]);
  expect(turnIsOver()).toBeNull();
  spendTurn(BUDGETS.turn);
  expect(turnIsOver()).not.toBeNull();
  await all;
  expect(admitted).toEqual([0, 1, 2, 3, 4]);
});
