import { at, DAY } from "../support/gateway";
import { child, runsOf, startRuns, statesOf, step } from "../support/runs";

describe("a group", () => {
  it("runs a child schedule as a step, for its own date and with its params", async () => {
    const { gateway, launch, crew, pathOf } = await startRuns();
    const inner = await gateway.createSchedule("inner", {
      params: { a: "inner", b: "inner", c: "inner" },
      steps: [step("x")],
    });
    const steps = [child("inner", { params: { c: "step" } }), step("after")];
    const run = await launch({ params: { b: "group", c: "group" }, steps }, { scheduledFor: at(-DAY) });
    expect(await runsOf(gateway, inner, "trigger scheduledFor parent { id }")).toEqual([
      { trigger: "PARENT", scheduledFor: at(-DAY), parent: { id: run } },
    ]);
    expect((await crew.succeed("x")).payload).toEqual({ a: "inner", b: "group", c: "step" });
    await crew.succeed("after");
    expect(await pathOf(run)).toEqual(["inner>after", "after>success!"]);
  });

  it("fails the children that would take it past 10,000 steps started at once", async () => {
    const { gateway, launch, job } = await startRuns();
    const many = (count: number, make: (name: string) => object) =>
      Array.from({ length: count }, (_, n) => make(`s${n}`));
    const inner = await gateway.createSchedule("inner", {
      execution: "CONCURRENT",
      overlap: "ALLOW",
      steps: many(500, step),
    });
    await launch({ execution: "CONCURRENT", steps: many(22, (name) => ({ name, schedule: "inner" })) });
    await gateway.clock.settle();
    const failed = (await runsOf(gateway, inner, "state error { code }")).filter(({ state }) => state !== "RUNNING");
    expect(failed).toEqual(Array(2).fill({ state: "FAILED", error: { code: "LIMIT_EXCEEDED" } }));
    expect(await gateway.read(job, "taskCounts { pending }")).toEqual({ taskCounts: { pending: 10_000 } });
  });

  it("fails with the error of a run five levels down", async () => {
    const { gateway, launch, crew } = await startRuns();
    await gateway.createSchedule("level5", { steps: [step("x")] });
    for (const n of [4, 3, 2]) await gateway.createSchedule(`level${n}`, { steps: [child(`level${n + 1}`)] });
    await launch({ steps: [child("level2")] });
    await crew.fail("x");
    const { nodes } = await gateway.one("{ runs { nodes { state hadErrors error { code } } } }");
    expect(nodes).toEqual(Array(5).fill({ state: "FAILED", hadErrors: true, error: { code: "BOOM" } }));
  });

  it.each([{ enabled: false }, { excludedDates: ["2027-03-01"] }])(
    "skips a child with %j, and goes on",
    async (input) => {
      const { gateway, launch, crew, stepsOf, stateOf } = await startRuns();
      const inner = await gateway.createSchedule("inner", { ...input, steps: [step("x")] });
      const run = await launch({
        execution: "CONCURRENT",
        steps: [child("inner"), step("after", { needs: ["inner"] })],
      });
      await crew.succeed("after");
      expect(await stepsOf(run)).toEqual({ inner: "SKIPPED", after: "SUCCEEDED" });
      expect(await statesOf(gateway, inner)).toEqual(["SKIPPED"]);
      expect(await stateOf(run)).toBe("SUCCEEDED");
    },
  );

  it.each(["SKIP", "QUEUE", "REPLACE"])("waits for a child that is busy, under %s", async (overlap) => {
    const { gateway, launch, crew, stateOf } = await startRuns();
    const inner = await gateway.createSchedule("inner", { overlap, steps: [step("x")] });
    await gateway.trigger(inner);
    const run = await launch({ steps: [child("inner")] });
    expect(await statesOf(gateway, inner)).toEqual(["RUNNING", "QUEUED"]);
    await crew.succeed("x");
    await crew.succeed("x");
    expect(await stateOf(run)).toBe("SUCCEEDED");
  });

  it("gives its free places by priority when one call finishes a task of its own and a child two levels down", async () => {
    const { gateway, launch, crew } = await startRuns();
    await gateway.createSchedule("leaf", { steps: [step("x")] });
    await gateway.createSchedule("inner", { steps: [child("leaf")] });
    const urgent = ["u1", "u2"].map((name) => step(name, { needs: ["inner"], priority: 90 }));
    const steps = [step("own"), child("inner"), step("idle", { priority: 1 }), ...urgent];
    await launch({ execution: "CONCURRENT", maxParallel: 2, steps });
    await gateway.report([await crew.take("own"), await crew.take("x")]);
    expect(await crew.inFlight()).toEqual(["u1", "u2"]);
  });

  it("fails the step whose child is cancelled", async () => {
    const { gateway, launch, crew, stepsOf } = await startRuns();
    await gateway.createSchedule("inner", { steps: [step("x")] });
    const run = await launch({ steps: [child("inner", { onError: "tidy" }), step("tidy")] });
    await gateway.act("cancelRun", (await crew.take("x")).task.run.id);
    expect(await stepsOf(run)).toEqual({ inner: "CANCELLED", tidy: "ACTIVE" });
  });

  it("fails the step whose schedule was deleted after an edit freed it", async () => {
    const { gateway, crew } = await startRuns();
    const inner = await gateway.createSchedule("inner", { steps: [step("x")] });
    const id = await gateway.createSchedule("main", { steps: [step("a"), child("inner")] });
    const run = await gateway.trigger(id);
    await expect(gateway.act("deleteSchedule", inner, "")).rejects.toThrow(/^CONFLICT.*"main"/);
    await gateway.update(id, { steps: [step("a")] });
    await gateway.act("deleteSchedule", inner, "");
    await crew.succeed("a");
    expect(await gateway.read(run, "state reason")).toEqual({
      state: "FAILED",
      reason: expect.stringContaining("deleted"),
    });
  });

  it("fails a step, and does not wait for ever, when edits turn two groups around while their runs are open", async () => {
    const { gateway, crew, stateOf } = await startRuns();
    const b = await gateway.createSchedule("b", { steps: [step("in-b")] });
    const a = await gateway.createSchedule("a", { steps: [step("first"), child("b")] });
    const old = await gateway.trigger(a);
    await gateway.update(a, { steps: [step("in-a")] });
    await gateway.update(b, { steps: [child("a")] });
    const turned = await gateway.trigger(b);

    await crew.succeed("first");
    expect(await gateway.read(old, "state reason")).toEqual({
      state: "FAILED",
      reason: expect.stringContaining("inside itself"),
    });
    await crew.succeed("in-a");
    expect(await stateOf(turned)).toBe("SUCCEEDED");
  });
});
