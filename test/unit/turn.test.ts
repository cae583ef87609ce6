import { mapInTurns } from "../../src/database/turn";

it("lets other work in between items that take long, and not between quick ones", async () => {
  let now = performance.now();
  const clock = jest.spyOn(performance, "now").mockImplementation(() => now);
  const turnsTakenBy = async (millisecondsEach: number) => {
    await new Promise(setImmediate);
    let turn = 0;
    const count = (): unknown => (ticker = setImmediate(() => (turn++, count())));
    let ticker = setImmediate(count);
    const turns = await mapInTurns(Array(100), () => ((now += millisecondsEach), turn));
    clearImmediate(ticker);
    return new Set(turns).size;
  };

  const [quick, slow] = [await turnsTakenBy(0.1), await turnsTakenBy(20)];
  clock.mockRestore();

  expect(quick).toBe(1);
  expect(slow).toBeGreaterThanOrEqual(100 / 3 - 1);
});
