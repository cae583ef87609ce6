import type { SqlConnection } from "../support/database";
import { afterTest, at, eventually, SECOND, type TestGateway } from "../support/gateway";
import { startRuns, statesOf, step } from "../support/runs";

/** Locks rows on a connection of the test's own, until that commits. */
async function hold({ database }: TestGateway, rows: string): Promise<SqlConnection> {
  const holder = await database.connect();
  afterTest(() => holder.close());
  // With no locks on gaps, new rows can still be added.
  await holder.query("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  await holder.query("BEGIN");
  await holder.query(`SELECT id FROM ${rows} FOR UPDATE`);
  return holder;
}

/** Resolves once this many statements wait to lock rows of the table. */
function waitingFor(holder: SqlConnection, table: string, count = 1) {
  const waiting = `SELECT id FROM information_schema.processlist
    WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%FROM ${table} %FOR UPDATE%'`;
  return eventually(async () => (await holder.query(waiting)).length >= count);
}

const alertsOf = async (gateway: TestGateway) => (await gateway.one("{ alerts { nodes { kind count } } }")).nodes;
const numberOf = (id: string) => Number(id.split("_")[1]);

async function startAllowing(steps = [step("a")]) {
  const started = await startRuns();
  const id = await started.gateway.createSchedule("main", { overlap: "ALLOW", steps });
  return { ...started, id, second: await started.gateway.another(), states: () => statesOf(started.gateway, id) };
}

describe("the runs of an ALLOW schedule", () => {
  it("go through their steps to either end while the schedule's row is locked", async () => {
    const { gateway, clock, crew, id, states } = await startAllowing([step("a"), step("b")]);
    for (let n = 0; n < 2; n++) await gateway.trigger(id);
    await clock.advance(SECOND / 2);
    const holder = await hold(gateway, "schedules");

    await crew.succeed("a");
    await crew.succeed("b");
    await crew.fail("a");
    expect(await states()).toEqual(["SUCCEEDED", "FAILED"]);
    expect(await gateway.read(id, "lastActiveAt runCount running")).toEqual({
      lastActiveAt: at(SECOND / 2),
      runCount: 2,
      running: false,
    });
    expect(await alertsOf(gateway)).toContainEqual({ kind: "RUN_FAILED", count: 1 });

    await holder.query("COMMIT");
    await clock.advance(SECOND);
    await gateway.trigger(id);
    expect(await gateway.read(id, "lastActiveAt")).toEqual({ lastActiveAt: at(1.5 * SECOND) });
  });

  it("do not wait for each other", async () => {
    const { gateway, crew, id, states } = await startAllowing();
    const first = await gateway.trigger(id);
    await gateway.trigger(id);
    const [, lease] = await crew.leases();
    await hold(gateway, `runs WHERE id = ${numberOf(first)}`);
    await gateway.report(lease);
    expect(await states()).toEqual(["RUNNING", "SUCCEEDED"]);
  });

  it("end exactly once when two gateways finish the last two steps at once", async () => {
    const { gateway, second, crew, id } = await startAllowing();
    await gateway.update(id, { execution: "CONCURRENT", steps: [step("a"), step("b")] });
    await gateway.trigger(id);
    const [a, b] = await crew.leases();
    const holder = await hold(gateway, "runs");
    const reports = Promise.all([gateway.report(a), second.report(b)]);
    await waitingFor(holder, "runs", 2);
    await holder.query("COMMIT");
    await reports;
    expect(await gateway.database.query("SELECT state FROM run_outcomes")).toEqual([{ state: "SUCCEEDED" }]);
    expect(await gateway.database.query("SELECT step FROM run_history WHERE is_end")).toHaveLength(1);
  });

  it("count up one alert when they fail on two gateways at once", async () => {
    const { gateway, second, crew, id } = await startAllowing();
    for (let n = 0; n < 2; n++) await gateway.trigger(id);
    const [a, b] = await crew.leases();
    const holder = await hold(gateway, "runs");
    const reports = Promise.all([gateway.fail(a), second.fail(b)]);
    await waitingFor(holder, "runs", 2);
    await holder.query("COMMIT");
    await reports;
    expect(await alertsOf(gateway)).toContainEqual({ kind: "RUN_FAILED", count: 2 });
  });
});

describe("a run that ends while its schedule is edited from ALLOW to QUEUE", () => {
  it("starts the run behind it, if its report saw ALLOW only before it had the run's lock", async () => {
    const { gateway, second, crew, id, states } = await startAllowing();
    // The report locks this one first, and so waits before it has reached the other.
    const earlier = await gateway.trigger(await gateway.createSchedule("other", { steps: [step("a")] }));
    await gateway.trigger(id);
    const leases = await crew.leases();
    const holder = await hold(gateway, `runs WHERE id = ${numberOf(earlier)}`);
    const report = gateway.report(leases);
    await waitingFor(holder, "runs");
    await second.update(id, { overlap: "QUEUE" });
    await second.trigger(id);
    expect(await states()).toEqual(["RUNNING", "QUEUED"]);
    await holder.query("COMMIT");
    await report;
    expect(await states()).toEqual(["SUCCEEDED", "RUNNING"]);
  });

  it("is waited for by a trigger, if its report has gone on under ALLOW", async () => {
    const { gateway, second, crew, id, states } = await startAllowing();
    await gateway.trigger(id);
    const lease = await crew.take("a");
    const holder = await hold(gateway, "tasks");
    const report = gateway.report(lease);
    await waitingFor(holder, "tasks");
    await second.update(id, { overlap: "QUEUE" });
    const trigger = second.trigger(id);
    await waitingFor(holder, "runs");
    await holder.query("COMMIT");
    await Promise.all([report, trigger]);
    expect(await states()).toEqual(["SUCCEEDED", "RUNNING"]);
  });
});

describe("a report under way", () => {
  it.each([
    ["deleteSchedule", (schedule: string) => schedule, ""],
    ["cancelRun", (_: string, run: string) => run, "{ id }"],
  ])("is waited for by %s, which then stops the next step", async (action, targetOf, fields) => {
    const { gateway, second, crew, id, stepsOf } = await startAllowing([step("a"), step("b")]);
    const run = await gateway.trigger(id);
    const lease = await crew.take("a");
    const holder = await hold(gateway, "tasks");
    const report = gateway.report(lease);
    await waitingFor(holder, "tasks");
    const stop = second.act(action, targetOf(id, run), fields);
    await waitingFor(holder, "runs");
    await holder.query("COMMIT");
    await Promise.all([report, stop]);
    expect(await stepsOf(run)).toEqual({ a: "SUCCEEDED", b: "CANCELLED" });
    expect(await crew.inFlight()).toEqual([]);
  });
});
