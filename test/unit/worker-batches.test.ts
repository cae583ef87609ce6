import fc from "fast-check";
import { intoCalls } from "../../src/worker/runtime/batches";
import { CALL_BYTES, CALL_ITEMS } from "../../src/worker/runtime/protocol";

test("splitting keeps every item in order, and every call within both limits", () => {
  const stretch = fc.oneof(
    fc.tuple(fc.integer({ min: 1, max: 1500 }), fc.integer({ min: 1, max: 20_000 })),
    fc.tuple(fc.constant(1), fc.integer({ min: 1, max: CALL_BYTES })),
  );
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 5 }), (stretches) => {
      const sizes = stretches.flatMap(([count, bytes]) => Array<number>(count).fill(bytes));
      const calls = intoCalls(sizes.map((bytes, n) => ({ json: String(n), bytes })));
      expect(calls.flat().map((item) => Number(item.json))).toEqual([...sizes.keys()]);
      for (const call of calls) {
        expect(call.length).toBeGreaterThan(0);
        expect(call.length).toBeLessThanOrEqual(CALL_ITEMS);
        expect(call.reduce((sum, item) => sum + item.bytes, call.length - 1)).toBeLessThanOrEqual(CALL_BYTES);
      }
    }),
  );
});
