import fc from "fast-check";
import { deal } from "../../src/engine/tasks/deal";

const hands = fc.array(fc.record({ limit: fc.nat(5), ahead: fc.nat(5) }), { minLength: 1, maxLength: 5 });
// Job 0 has a cap, and so a share. It is never claimed ahead.
const jobIds = fc.array(fc.nat(2), { maxLength: 40 });

test("a deal keeps every limit and share, gives nothing twice, and serves free slots before any claim goes ahead", () => {
  fc.assert(
    fc.property(jobIds, hands, fc.integer({ min: 1, max: 3 }), (ids, asked, share) => {
      const ranked = ids.map((jobId, order) => ({ jobId, order, place: 0, turn: 0, since: 0, weight: 1 }));
      const accepting = asked.map((hand) => ({ ...hand, acceptsAhead: ({ jobId }: any) => jobId !== 0 }));
      const dealt = deal(ranked, accepting, (jobId) => (jobId === 0 ? share : Infinity));

      expect(new Set(dealt.flat()).size).toBe(dealt.flat().length);
      const left = ranked.filter((candidate) => !dealt.flat().includes(candidate));
      const ahead = dealt.flatMap((taken, at) => taken.slice(asked[at]!.limit));
      for (const [at, taken] of dealt.entries()) {
        const { limit } = asked[at]!;
        expect(taken.length).toBeLessThanOrEqual(limit + asked[at]!.ahead);
        expect(taken.filter(({ jobId }) => jobId === 0).length).toBeLessThanOrEqual(share);
        if (taken.length < limit) expect([...left, ...ahead].filter(({ jobId }) => jobId !== 0)).toEqual([]);
      }
      expect(ahead.filter(({ jobId, order }) => jobId === 0 || order > (left[0]?.order ?? Infinity))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
