import { appendLog, cliFor, endOf } from "../support/cli";
import { at, DAY, eventually, HOUR, MINUTE } from "../support/gateway";
import { child, startRuns, step } from "../support/runs";

const messagesOf = (log: string) => [...log.matchAll(/INFO +(.*)/g)].map(([, message]) => message);

async function startMain(input: object = { steps: [step("load")] }) {
  const runs = await startRuns();
  const main = await runs.gateway.createSchedule("main", input);
  const cli = cliFor(runs.gateway);
  /** Starts a command, and returns once it has looked at the run and found no worker. */
  const waiting = async (line: string) => {
    const program = cli.start(line);
    await program.printed(/No worker of shop is online/);
    return program;
  };
  return { ...runs, main, cli, waiting };
}

test("trigger prints the run's id, and passes on params, title, date, step and key", async () => {
  const { gateway, cli } = await startMain({ timezone: "Asia/Tokyo", steps: [step("load"), step("mail")] });
  const text = `it's "$(x)" a=b`;
  const line = ["trigger", "main", "--params", '{"n": 1, "a": 0}', "--param", `a=${text}`, "--title", "Again"];
  line.push("--scheduled-for", "2027-02-01", "--at-step", "mail", "--idempotency-key", "k");
  expect([await cli.text(line), await cli.text(line)]).toEqual(["run_1\n", "run_1\n"]);
  expect(await gateway.read("run_1", "params title scheduledFor steps { state }")).toMatchObject({
    params: { n: 1, a: text },
    title: "Again",
    scheduledFor: "2027-01-31T15:00:00.000Z",
    steps: [expect.anything(), { state: "ACTIVE" }],
  });
  expect(await cli.refusal("trigger main --params {a:1}")).toContain("--params: is not JSON");
  expect(await cli.refusal("trigger main --param a")).toContain("Write it as region=eu.");
});

test("trigger --wait prints the log as it is written, child runs' too, and exits 0 on success", async () => {
  const { gateway, crew, waiting } = await startMain();
  await gateway.createSchedule("group", { steps: [child("main"), step("mail")] });
  const program = await waiting("trigger group --wait");
  const load = await crew.take("load");
  await appendLog(gateway, load, "one");
  await program.printed(/\[load\] one/);
  await gateway.report(load);
  const mail = await crew.take("mail");
  const many = Array.from({ length: 1000 }, (_, n) => `line ${n}`);
  await appendLog(gateway, mail, ...many);
  await gateway.report(mail);

  const output = await program.output();
  expect(messagesOf(output)).toEqual(["[load] one", ...many.map((line) => `[mail] ${line}`)]);
  expect(output).toMatch(/\nrun_1 SUCCEEDED after 0.0s\n$/);
});

test("a wait survives a restart of the gateway, and misses and repeats no line", async () => {
  const { gateway, crew, waiting } = await startMain();
  const program = await waiting("trigger main --wait");
  const lease = await crew.take("load");
  await appendLog(gateway, lease, "before");
  await program.printed(/before/);
  await gateway.gateway.close();
  await program.printed(/Lost the gateway/);
  const elsewhere = await gateway.another();
  await appendLog(elsewhere, lease, "meanwhile");
  await elsewhere.gateway.close();

  const restarted = await gateway.restart();
  // The run is still open, so only the cursor can bring this line.
  await program.printed(/meanwhile/);
  await appendLog(restarted, lease, "after");
  await restarted.report(lease);
  expect(messagesOf(await program.output())).toEqual(["[load] before", "[load] meanwhile", "[load] after"]);
  expect(program.stderr).toContain("The gateway is back.");
});

test("a wait outlasts the event log", async () => {
  const { gateway, clock, waiting } = await startMain();
  const program = await waiting("trigger main --wait");
  await gateway.gateway.close();
  await program.printed(/Lost the gateway/);
  const elsewhere = await gateway.another();
  const [lease] = await elsewhere.claim("work");
  await appendLog(elsewhere, lease, "long ago");
  await elsewhere.report(lease);
  await elsewhere.gateway.close();
  await clock.advance(2 * DAY);
  const later = await gateway.another();
  await later.createJob("newer");
  await clock.advance(10 * MINUTE);
  const expired = later.subscribe('subscription { runUpdated(after: "event_1") { cursor } }').next();
  await expect(expired).rejects.toMatchObject([{ extensions: { code: "CURSOR_EXPIRED" } }]);
  await later.gateway.close();
  await gateway.restart();
  expect(messagesOf(await program.output())).toEqual(["[load] long ago"]);
});

test("a wait tells of a retry and a suspension, and exits 2 when the run fails", async () => {
  const { gateway, crew, waiting } = await startMain({
    steps: [step("load", { maxRetries: 1, onError: "suspend" }), step("mail")],
  });
  const program = await waiting("trigger main --wait --json");
  await crew.fail("load");
  await program.printed(/task_1 will be tried again at 2027-03-01 12:00:00Z. Attempt 1 FAILED: It broke./);
  await crew.fail("load");
  await program.printed(/run_1 is SUSPENDED until `tickgate resume run_1`/);
  await cliFor(gateway).text("resume run_1 --at-step mail");
  const lease = await crew.take("mail");
  await appendLog(gateway, lease, "last words");
  await gateway.fail(lease);

  const { code, stdout, stderr } = await endOf(program);
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({ id: "run_1", state: "FAILED", error: { message: "It broke." } });
  expect(messagesOf(stderr)).toEqual(["[mail] last words"]);
});

test("a wait exits 4 at its timeout and leaves the run going, and exits 3 once that is cancelled", async () => {
  const { gateway, cli, stateOf } = await startMain();
  expect(await endOf(cli.start("trigger main --timeout 200ms"))).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("`tickgate wait run_1` follows it again."),
  });
  expect(await stateOf("run_1")).toBe("RUNNING");
  await gateway.act("cancelRun", "run_1");
  expect(await endOf(cli.start("wait run_1"))).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^run_1 CANCELLED/),
  });
});

test("a wait whose reader has left still exits with the run's result", async () => {
  const { gateway, crew, waiting } = await startMain();
  const program = await waiting("trigger main --wait");
  program.child.stdout!.destroy();
  const lease = await crew.take("load");
  await appendLog(gateway, lease, "unread");
  await gateway.fail(lease);
  const { code, stderr } = await endOf(program);
  expect(code).toBe(2);
  expect(stderr).not.toContain("EPIPE");
});

test("a wait fails when its key is revoked", async () => {
  const { gateway, main } = await startMain();
  const viewer = await gateway.withKey("VIEWER");
  const program = cliFor(viewer).start(`wait ${await gateway.trigger(main)}`);
  await eventually(async () => (await gateway.metric("tickgate_subscribers")) === 3);
  await gateway.act("revokeApiKey", viewer.keyId);
  expect(await endOf(program)).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
});

test("enqueue --wait follows a task, and logs --follow begins at the tail", async () => {
  const { gateway, cli, waiting } = await startMain();
  const program = await waiting("enqueue work --wait --json");
  const [lease] = await gateway.claim("work");
  await appendLog(gateway, lease, "one", "two", "three");
  const tail = cli.start("logs task_1 --tail 2 --follow --json");
  await tail.printed(/three/);
  await appendLog(gateway, lease, "four");
  await gateway.report(lease, { output: { sent: true } });

  expect(JSON.parse(await program.output())).toMatchObject({ state: "SUCCEEDED", output: { sent: true } });
  const lines = (await tail.output()).trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line).message)).toEqual(["two", "three", "four"]);
});

test("backfill reads dates in the job's zone, tells its progress, and exits with the result", async () => {
  const { gateway, cli, waiting } = await startMain();
  await gateway.createJob("sum", { mode: "DATA", stepSeconds: 21_600, timezone: "Asia/Tokyo", maxConcurrency: 9 });
  const program = await waiting("backfill sum --from 2027-02-01 --to 2027-02-02");
  await gateway.clock.settle();
  await program.printed(/0 of 4 windows, 0 failed/);
  const [first, ...others] = await gateway.claim("sum");
  expect(first.task.dataTime).toBe("2027-01-31T15:00:00.000Z");
  await gateway.fail(first, { retryable: false });
  await gateway.report(others);
  expect(await endOf(program)).toMatchObject({ code: 2, stdout: "backfill_1 FAILED: 3 succeeded, 1 failed\n" });

  expect(await cli.text("retry --backfill backfill_1")).toBe("Retried 1 task.\n");
  await gateway.report(await gateway.claim("sum"));
  expect(await cli.text("wait backfill_1")).toBe("backfill_1 SUCCEEDED: 4 succeeded\n");
  expect(await cli.text(`backfill sum --from ${at(-DAY)} --to ${at(-HOUR)} --no-wait`)).toBe("backfill_2\n");
  await cli.text("cancel backfill_2");
  expect((await endOf(cli.start("wait backfill_2"))).code).toBe(3);
});

test("watch prints what its filter passes, goes on at the next gateway, and resumes from a cursor", async () => {
  const { gateway, main, cli } = await startMain();
  const cursor = await gateway.cursor();

  await gateway.gateway.close();
  const serving = await gateway.another();
  const program = cli.start(`watch --schedule main --state failed,running --url ${gateway.url},${serving.url}`);
  await program.printed(/Watching runs/);
  await serving.trigger(await serving.createSchedule("other", { steps: [step("load")] }));
  await serving.trigger(main);
  await serving.fail(await serving.claim("work"));
  await program.printed(/FAILED/);
  expect(program.stdout).toBe(
    "2027-03-01 12:00:00Z  run_2  shop/main  RUNNING\n2027-03-01 12:00:00Z  run_2  shop/main  FAILED\n",
  );

  const tasks = cliFor(serving).start(`watch tasks --after ${cursor} --json`);
  const [first] = await tasks.printed(/^\{.*\n/);
  expect(JSON.parse(first)).toMatchObject({ taskId: "task_1", state: "PENDING", task: { job: { name: "work" } } });
  const changes = cliFor(serving).start(`watch changes --app shop --after ${cursor}`);
  await changes.printed(/schedule_2 {2}other {2}CREATED/);
  changes.child.stdout!.destroy();
  await serving.createJob("unread");
  expect((await changes.exited).code).toBe(0);
});
