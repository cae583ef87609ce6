import fc from "fast-check";
import { mergeByAge, readBest } from "../../src/engine/tasks/best-first";
import { Budget, BUDGETS, slices } from "../../src/rules/limits/budget";

const sum = (numbers: number[]) => numbers.reduce((total, n) => total + n, 0);
const weights = fc.array(fc.integer({ min: 1, max: 1.5 * BUDGETS.turn }), { maxLength: 40 });

test("slices keep every item in order, and each fits a turn unless it is one item", () => {
  fc.assert(
    fc.property(weights, (items) => {
      const cut = [...slices(items, (item) => item)];
      expect(cut.flat()).toEqual(items);
      for (const [at, slice] of cut.entries()) {
        expect(slice.length === 1 || sum(slice) <= BUDGETS.turn).toBe(true);
        if (at > 0) expect(sum(cut[at - 1]) + slice[0]).toBeGreaterThan(BUDGETS.turn);
      }
    }),
    { seed: 1 },
  );
});

test("a budget takes the longest start that fits, and always the first item", () => {
  fc.assert(
    fc.property(weights, (items) => {
      const taken = new Budget(BUDGETS.turn).take(items, (item) => item);
      const fitting = items.filter((_, at) => at === 0 || sum(items.slice(0, at + 1)) <= BUDGETS.turn);
      expect(taken).toEqual(fitting);
    }),
    { seed: 1 },
  );
});

const byRank = (a: any, b: any) => a.place - b.place || a.order - b.order;

test("reading queues a little at a time finds what sorting all of them would, in rows that go by the limit", async () => {
  const task = fc.record({ jobId: fc.nat(150), place: fc.nat(2), weight: fc.constantFrom(1000, 1000, 1000, 300_000) });
  await fc.assert(
    fc.asyncProperty(
      fc.array(task, { maxLength: 2000, size: "max" }),
      fc.constantFrom(1, 3, 40, 200),
      fc.integer({ min: 1, max: 120 }),
      fc.boolean(),
      async (drawn, jobs, limit, capped) => {
        const all = drawn.map((one, order) => ({ ...one, jobId: one.jobId % jobs, order, turn: 0, since: 0 }));
        const queueOf = (jobId: number) => all.filter((one) => one.jobId === jobId).sort(byRank);
        const queues = [...new Set(all.map(({ jobId }) => jobId))].map((jobId) => {
          const [head] = queueOf(jobId);
          const room = capped ? Math.min(1 + (jobId % 5), limit) : limit;
          return { jobId, room, rowsEach: 1, nextRank: (found: readonly any[]) => found.at(-1) ?? head };
        });
        let rows = 0;
        const { best, found, emptied } = await readBest(queues, { limit, first: 4 * limit }, async (depths) => {
          const read = depths.flatMap(([{ jobId }, depth]) => queueOf(jobId).slice(0, depth));
          rows += read.length;
          return read;
        });

        const offered = queues.flatMap(({ jobId, room }) => queueOf(jobId).slice(0, room));
        expect(best).toEqual(new Budget(BUDGETS.work).take(offered.sort(byRank).slice(0, limit), (one) => one.weight));
        for (const jobId of emptied) expect(found.get(jobId)).toEqual(queueOf(jobId));
        expect(rows).toBeLessThanOrEqual(20 * limit);
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});

test("two lists merge by priority and then by age, and each keeps its own order", () => {
  const one = (name: string, place: number, since: number): any => ({ name, place, since });
  const merged = mergeByAge(
    [one("a", 1, 5), one("b", 1, 3), one("c", 2, 0)],
    [one("x", 0, 9), one("y", 1, 5), one("z", 3, 0)],
  );
  expect(merged.map(({ name }) => name).join("")).toBe("xabycz");
});
