import { engine, type TestGateway } from "../support/gateway";
import { startRuns, step } from "../support/runs";
import { trafficOf } from "../support/traffic";

/** The event tail runs on real time, so only what touches runs is counted. */
const OF_RUNS = /\b(runs|visits|plans|tasks|schedules)\b/;

const nameOf = (n: number) => `s${1000 + n}`;
const stepsOf = (length: number) => Array.from({ length }, (_, n) => step(nameOf(n), { params: { n } }));

/** Claims and finishes one step, and returns its inputs. */
async function doStep(gateway: TestGateway): Promise<object> {
  const [lease] = await gateway.claim("work", { limit: 1 }, "step inputs run { id scheduledFor }");
  await gateway.report(lease, { output: { of: lease.task.step } });
  return lease.task.inputs;
}

describe("a step of a long run", () => {
  it.each([
    ["chain", { execution: "SERIAL" }],
    ["graph", { execution: "CONCURRENT", maxParallel: 5 }],
  ])("reads and writes as much near the end of a %s of 200 as near the end of one of 30", async (_, input) => {
    const { gateway } = await startRuns();
    const costOf = async (length: number) => {
      const id = await gateway.createSchedule(`of-${length}`, { ...input, steps: stepsOf(length) });
      const run = await gateway.trigger(id);
      for (let n = 0; n < length - 7; n++) await doStep(gateway);
      const cost = await trafficOf(gateway, () => doStep(gateway), OF_RUNS);
      await gateway.act("cancelRun", run);
      expect(Object.keys(cost.result).length).toBeGreaterThan(length - 15);
      return cost;
    };
    const [short, long] = [await costOf(30), await costOf(200)];

    expect(long.statements).toHaveLength(short.statements.length);
    expect(long.rowsRead).toBe(short.rowsRead);
    // Only the ids are longer.
    expect(long.bytesRead).toBeLessThan(short.bytesRead * 1.1);
    expect(long.bytesSent).toBeLessThan(short.bytesSent * 1.1);
  });

  it("reads as much when 500 steps are in flight beside it as when 50 are", async () => {
    const { gateway } = await startRuns();
    const costOf = async (width: number) => {
      const id = await gateway.createSchedule(`of-${width}`, { execution: "CONCURRENT", steps: stepsOf(width) });
      const run = await gateway.trigger(id);
      for (let n = 0; n < 2; n++) await doStep(gateway);
      const cost = await trafficOf(gateway, () => doStep(gateway), OF_RUNS);
      await gateway.act("cancelRun", run);
      return cost;
    };
    const [narrow, wide] = [await costOf(50), await costOf(500)];

    expect(wide.rowsRead).toBe(narrow.rowsRead);
    expect(wide.bytesRead).toBeLessThan(narrow.bytesRead * 1.1);
  });

  it("finds the visits that have changed by an index, and not among all of the run's", async () => {
    const statements = new Map<string, unknown>();
    const { gateway, launch } = await startRuns({ onStatement: (text, values) => statements.set(text, values) });
    await launch({ steps: stepsOf(30) });
    for (let n = 0; n < 25; n++) await doStep(gateway);
    statements.clear();
    await doStep(gateway);

    const reads = [...statements].filter(([text]) => /^\s*SELECT.*FROM visits/s.test(text));
    expect(reads).not.toEqual([]);
    for (const [text, values] of reads) {
      const explain = engine === "sqlite" ? "EXPLAIN QUERY PLAN" : "EXPLAIN FORMAT=TRADITIONAL";
      const plan = JSON.stringify(await gateway.database.query(`${explain} ${text}`, values as unknown[]));
      expect(plan).toMatch(engine === "sqlite" ? /run_id=\? AND revision>\?/ : /"type":"range".*"key_len":"16"/);
    }
  });
});

describe("firing", () => {
  it("writes each run and each schedule once, in as many statements for 200 schedules as for 5", async () => {
    const { gateway, clock } = await startRuns();
    const fire = async (count: number, minute: number) => {
      const input = { cron: `${minute} * * * *`, steps: [step("a")] };
      const schedules = Array.from({ length: count }, (_, n) => ({ name: `s${minute}-${n}`, input }));
      const apply = `mutation ($input: DefinitionsInput!) { applyDefinitions(app: "shop", input: $input) { changes { name } } }`;
      await gateway.one(apply, { input: { schedules } });
      const { transactions } = await trafficOf(gateway, () => clock.advance(60_000));
      return transactions.find(({ statements }) => /INSERT INTO runs/.test(statements.join()))!.statements;
    };
    const [few, many] = [await fire(5, 1), await fire(200, 2)];

    expect(many).toHaveLength(few.length);
    expect(many.flatMap((text) => /^UPDATE (?:OR FAIL )?(runs|visits|schedules)/.exec(text)?.[1] ?? [])).toEqual([
      "schedules",
    ]);
    expect(await gateway.one("{ runs(filter: { states: [RUNNING] }) { totalCount } }")).toEqual({ totalCount: 205 });
  });
});
