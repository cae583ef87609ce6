import { at, HOUR, SECOND } from "../support/gateway";
import { runsOf, startRuns, step } from "../support/runs";

describe("a step's task", () => {
  it("has the job's payload, under the schedule's params, the trigger's and the step's", async () => {
    const { gateway, launch, crew, job } = await startRuns();
    await gateway.update(job, { payload: { a: "job", b: "job", c: "job", d: "job" } });
    await launch(
      { params: { b: "schedule", c: "schedule", d: "schedule" }, steps: [step("x", { params: { d: "step" } })] },
      { params: { c: "trigger", d: "trigger" } },
    );
    expect((await crew.succeed("x")).payload).toEqual({ a: "job", b: "schedule", c: "trigger", d: "step" });
  });

  it("has templates filled for a past date in the schedule's zone, and the trigger's text as typed", async () => {
    const { gateway, launch, crew, job } = await startRuns();
    await gateway.update(job, { payload: { job: "{dt}" } });
    await launch(
      {
        timezone: "Asia/Tokyo",
        params: { day: "{dt-1d:yyyyMMdd}" },
        steps: [step("x", { params: { hour: "{DT:HH} {other}" } })],
      },
      { scheduledFor: "2026-12-31T16:00:00Z", params: { typed: "{dt}" } },
    );
    expect((await crew.succeed("x")).payload).toEqual({
      job: "2027-01-01 01:00:00",
      day: "20261231",
      hour: "01 {other}",
      typed: "{dt}",
    });
  });

  it("has templates filled for its slot, however late it fires", async () => {
    const { gateway, crew, clock } = await startRuns();
    await gateway.createSchedule("main", { cron: "0 * * * *", params: { slot: "{dt}" }, steps: [step("x")] });
    await clock.advance(1.5 * HOUR);
    expect((await crew.succeed("x")).payload).toEqual({ slot: "2027-03-01 13:00:00" });
  });

  it("takes its retries and priority from the step, else the schedule", async () => {
    const { launch, crew, clock, stepsOf } = await startRuns();
    const own = step("own", { maxRetries: 2, retryDelaySeconds: 0, priority: 9 });
    const run = await launch({
      execution: "CONCURRENT",
      priority: 7,
      stepMaxRetries: 1,
      stepRetryDelaySeconds: 10,
      steps: [own, step("shared")],
    });
    expect((await crew.fail("shared")).priority).toBe(7);
    for (let n = 0; n < 3; n++) expect((await crew.fail("own")).priority).toBe(9);
    await clock.advance(10 * SECOND - 1);
    expect(await crew.inFlight()).toEqual([]);
    await clock.advance(1);
    await crew.fail("shared");
    expect(await stepsOf(run)).toEqual({ own: "FAILED", shared: "FAILED" });
  });

  it.each(["SERIAL", "CONCURRENT"])("has the job's present payload when a %s run is retried", async (execution) => {
    const { gateway, launch, crew, job } = await startRuns();
    await gateway.update(job, { payload: { path: "/old", filler: "x".repeat(1000) } });
    const run = await launch({ execution, params: { day: "{dt:dd}" }, steps: [step("x")] });
    const { id } = await crew.fail("x");
    await gateway.update(job, { payload: { path: "/new" } });
    await gateway.act("retryRun", run);

    const payload = { path: "/new", day: "01" };
    expect(await crew.succeed("x")).toEqual(expect.objectContaining({ id, payload }));
    expect(await gateway.database.query("SELECT bytes FROM tasks")).toEqual([
      { bytes: JSON.stringify(payload).length },
    ]);
  });

  it("is not made when its inputs are over 4 MB", async () => {
    const { launch, gateway } = await startRuns();
    const names = Array.from({ length: 17 }, (_, n) => `s${n}`);
    const run = await launch({
      execution: "CONCURRENT",
      steps: [...names.map((name) => step(name)), step("sum", { needs: names })],
    });
    await gateway.report(await gateway.claim("work"), { output: "x".repeat(250_000) });
    expect(await gateway.read(run, "state reason")).toEqual({
      state: "FAILED",
      reason: expect.stringMatching(/"sum".*4 MB/),
    });
  });
});

describe("a trigger", () => {
  it("returns the run that has its key, however many ask at once", async () => {
    const { gateway } = await startRuns();
    const id = await gateway.createSchedule("main", { steps: [step("x")] });
    const ids = await Promise.all([1, 2, 3, 4].map(() => gateway.trigger(id, { key: "order-1", title: "Order 1" })));
    expect(new Set(ids).size).toBe(1);
    await gateway.trigger(id, { key: "ORDER-1" });
    expect(await runsOf(gateway, id, "key title trigger scheduledFor")).toEqual([
      { key: "order-1", title: "Order 1", trigger: "MANUAL", scheduledFor: at(0) },
      { key: "ORDER-1", title: null, trigger: "MANUAL", scheduledFor: at(0) },
    ]);
    expect((await gateway.one('{ runs(filter: { key: "order-1" }) { nodes { id } } }')).nodes).toEqual([
      { id: ids[0] },
    ]);
  });

  it("runs whatever enabled, the excluded dates and the end time say", async () => {
    const { launch, stateOf } = await startRuns();
    const run = await launch({ enabled: false, excludedDates: ["2027-03-01"], endsAt: at(-HOUR), steps: [step("x")] });
    expect(await stateOf(run)).toBe("RUNNING");
  });

  it("is refused when its params and the schedule's together are too large", async () => {
    const { launch, gateway } = await startRuns();
    const large = "x".repeat(200_000);
    await expect(launch({ params: { a: large }, steps: [step("x")] }, { params: { b: large } })).rejects.toThrow(
      /^LIMIT_EXCEEDED: params/,
    );
    expect((await gateway.one("{ runs { totalCount } }")).totalCount).toBe(0);
  });
});
