import fc from "fast-check";
import { rangesOf } from "../../src/database/id-ranges";

test("runs of ids hold just the ids given, and no two of them touch", () => {
  const ids = fc.array(fc.integer({ min: 2 ** 31 - 20, max: 2 ** 31 + 20 }), { maxLength: 60 });
  fc.assert(
    fc.property(ids, (given) => {
      const runs = rangesOf(given);
      const spelled = runs.flatMap(({ first, last }) =>
        Array.from({ length: last - first + 1 }, (_, at) => first + at),
      );
      expect(spelled).toEqual([...new Set(given)].sort((a, b) => a - b));
      expect(runs.filter((run, at) => run.first - 1 === runs[at - 1]?.last)).toEqual([]);
    }),
    { seed: 1 },
  );
});
