import fc from "fast-check";
import { EventBuffer, type Fact } from "../../src/events";
import { packEntries, unpackEntries } from "../../src/events/stored-form";

const small = fc.integer({ min: 1, max: 3 });
const state = fc.constantFrom("RUNNING" as const, "RUNNING" as const, "FAILED" as const);
const fact: fc.Arbitrary<Fact> = fc.oneof(
  fc.tuple(small, state).map(([scheduleId, state]): Fact => runFact(scheduleId, state)),
  fc.tuple(fc.option(small), state).map(([runId, state]): Fact => {
    return { type: "task", appId: 1, jobId: 1, runId, state, previousState: null, attempt: 1, progress: null };
  }),
  fc.constant<Fact>({ type: "ready", appId: 1 }),
);

function runFact(scheduleId: number, state: "RUNNING" | "FAILED"): Fact {
  return { type: "run", appId: 1, scheduleId, state, previousState: null, step: null, stepState: null };
}

function entriesOf(facts: Fact[]) {
  const buffer = new EventBuffer();
  facts.forEach((one, id) => buffer.add(id, one));
  return buffer.entries;
}

describe("the stored form of events", () => {
  it("gives back the entries that were stored, and leaves them as they were", () => {
    fc.assert(
      fc.property(fc.array(fact, { maxLength: 40, size: "max" }), (facts) => {
        const entries = entriesOf(facts);
        expect(unpackEntries(JSON.parse(JSON.stringify(packEntries(entries))))).toEqual(entriesOf(facts));
        expect(entries).toEqual(entriesOf(facts));
      }),
    );
  });

  it("is one entry for the runs of many schedules", () => {
    const entries = entriesOf(Array.from({ length: 1000 }, (_, n) => runFact(n, "RUNNING")));
    expect([entries.length, packEntries(entries).length]).toEqual([1000, 1]);
  });
});
