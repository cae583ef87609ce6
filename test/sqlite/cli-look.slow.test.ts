import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { appendLog, cellsOf, cliFor, endOf } from "../support/cli";
import { temporaryFolder } from "../support/folder";
import { ADMIN_KEY, at, HOUR, startGateway } from "../support/gateway";
import { CLI, node, Program } from "../support/processes";
import { startRuns, step } from "../support/runs";

const NOON = "2027-03-01 12:00:00Z";

/** A schedule with a failed run_1 and an open run_2. */
async function startShop() {
  const { gateway, crew } = await startRuns();
  const nightly = await gateway.createSchedule("nightly", { cron: "0 2 * * *", steps: [step("load"), step("mail")] });
  await gateway.trigger(nightly, { params: { region: "eu" } });
  await crew.succeed("load");
  await crew.fail("mail");
  await gateway.trigger(nightly);
  return { gateway, crew, cli: cliFor(gateway) };
}

test("status sums up each app, the next runs, the open runs and the open alerts", async () => {
  const { cli } = await startShop();
  const rows = cellsOf(await cli.text("status"));
  expect(rows).toContainEqual(["shop", "enabled", "1", "1", "1", "1", "0", "1", "0"]);
  expect(rows).toContainEqual(["run_2", "shop/nightly", "RUNNING", "MANUAL", NOON, "-", "-"]);
  expect(rows.flat()).toEqual(expect.arrayContaining(["2027-03-02 02:00:00Z", "RUN_FAILED"]));
  expect(await cli.json("status --app shop")).toMatchObject({
    viewer: { role: "ADMIN" },
    gateways: [{ online: true }],
    apps: [{ name: "shop", onlineWorkerCount: 1, taskCounts: { pending: 1, running: 0, failed: 1 } }],
    nextSchedules: [{ name: "nightly" }],
    openRuns: { totalCount: 1, nodes: [{ id: "run_2" }] },
  });
});

test("each list is a table with a line for each item, for a viewer too", async () => {
  const { gateway } = await startShop();
  await gateway.publish([{ topic: "orders", payload: 1 }]);
  const cli = cliFor(await gateway.withKey("VIEWER", ["shop"]));
  const firstRows = {
    apps: ["app_1", "shop", "enabled", "1", "-"],
    jobs: ["job_1", "shop/work", "MANUAL", "enabled", "-", "1", "0", "1", "1", NOON],
    schedules: ["schedule_1", "shop/nightly", "enabled", "0 2 * * *", "UTC", "2027-03-02 02:00:00Z", "run_2 RUNNING"],
    "runs --state Failed": ["run_1", "shop/nightly", "FAILED", "MANUAL", NOON, "0.0s", "It broke."],
    "tasks --run run_1": ["task_2", "shop/work", "FAILED", "1", NOON, "run_1", "It broke."],
    "workers --online": ["worker_1", "shop", "worker", "online", "0", "-", NOON],
    topics: ["topic_1", "shop/orders", "1", "-"],
    "alerts --open": expect.arrayContaining(["shop", "open"]),
  };
  for (const [line, row] of Object.entries(firstRows)) expect(cellsOf(await cli.text(`list ${line}`))[1]).toEqual(row);
});

test("a list that is cut short says so, and --all goes through every page", async () => {
  const { gateway, clock } = await startRuns();
  const cli = cliFor(gateway);
  const early = await gateway.enqueue("work", 600);
  await clock.advance(HOUR);
  const [late] = await gateway.enqueue("work");
  const idsOf = async (line: string) => (await cli.json(line)).map((task: any) => task.id);

  const short = await endOf(cli.start("list tasks --limit 2"));
  expect(cellsOf(short.stdout).map(([id]) => id)).toEqual(["ID", late, early.at(-1)]);
  expect(short.stderr).toBe("There are more tasks than these 2. Pass --limit or --all.\n");
  expect(await idsOf("list tasks --job work --all")).toEqual([...early, late].reverse());
  expect(await idsOf(`list tasks --since ${at(1)}`)).toEqual([late]);
  expect(await idsOf("list tasks --state failed,expired")).toEqual([]);
  const inParis = await cli.text(["list", "tasks", "--since", "2027-03-01 13:30"], { env: { TZ: "Europe/Paris" } });
  expect(cellsOf(inParis).map((row) => row[4])).toEqual(["CREATED", "2027-03-01 14:00:00+01:00"]);
});

test("show takes an id, a name, or a kind and a name", async () => {
  const { cli } = await startShop();
  expect(cellsOf(await cli.text("show run_1"))).toEqual(
    expect.arrayContaining([
      ["state", "FAILED"],
      ["params", '{"region":"eu"}'],
      ["error.message", "It broke."],
      ["mail", "FAILED", "task_2", "1", "It broke."],
    ]),
  );
  expect(cellsOf(await cli.text("show task_2"))).toContainEqual([
    "1",
    "FAILED",
    NOON,
    "0.0s",
    "worker",
    "4242",
    "It broke.",
  ]);
  expect(cellsOf(await cli.text("show nightly"))).toContainEqual(["load", "job work", "-", "-", "-"]);
  expect(cellsOf(await cli.text("show job shop/work"))).toContainEqual(["taskCounts.failed", "1"]);
  expect(cellsOf(await cli.text("show shop"))).toContainEqual(["id", "app_1"]);
  expect(await cli.json("show worker_1")).toMatchObject({ instance: "worker", host: "box", stats: { attempts: 2 } });
});

test("a name that means nothing, or two things, is refused with the way out", async () => {
  const { gateway, cli } = await startShop();
  await gateway.createJob("nightly");
  await gateway.createApp("bank");
  await gateway.createJob("work", {}, "bank");
  expect(await cli.refusal("show nightly")).toContain("Write `job shop/nightly` or `schedule shop/nightly`.");
  expect(await cli.refusal("list tasks --job work")).toContain("Write `bank/work` or `shop/work`.");
  expect(await cli.refusal("list runs --schedule nighty")).toContain('There is no schedule "nighty".');
  expect(await cli.refusal("trigger shop/work")).toContain('"shop/work" is a job, and no schedule has that name.');
  expect(await cli.refusal("list jobs --app shpo")).toContain('There is no app "shpo"');
  expect(await cli.refusal("show run_99")).toContain("There is no run_99");
  expect(await cli.refusal("list runs --since 03/01/2027")).toContain('--since: "03/01/2027" is not a time.');
  expect(await cli.refusal("list runs --state done")).toContain("Choose from queued, running");
  expect(await cli.json("show work --app bank")).toMatchObject({ app: { name: "bank" } });
});

test("users' text cannot drive the terminal or forge a row, and JSON still gives it exactly", async () => {
  const { gateway, crew } = await startRuns();
  const cli = cliFor(gateway);
  const text = "a\x1b]0;title\x07\x1b[2J\r\x9b1A\u202e\x7f\nrun_9  forged";
  const run = await gateway.trigger(await gateway.createSchedule("main", { steps: [step("one")] }), {
    title: text,
    params: { [text]: text },
  });
  const lease = await crew.take("one");
  await appendLog(gateway, lease, text, "\x1b[1;31mred\x1b[0m");
  await gateway.fail(lease, { error: { message: text } });

  for (const line of ["status", "list runs", `show ${run}`, "show task_1", `wait ${run}`, `logs ${run} --json`]) {
    const { stdout, stderr } = await endOf(cli.start(line));
    expect(stdout).toContain("a\\u001b]0;title\\u0007");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(stdout).not.toMatch(/^run_9/m);
  }
  expect(await cli.json(`show ${run}`)).toMatchObject({ title: text, params: { [text]: text } });
  expect(await cli.text(`logs ${run} --tail 1`)).toBe(`${NOON}  INFO   [one] red\n`);
});

test("a reader that leaves early ends a list quietly, and a full disk fails it", async () => {
  const { gateway } = await startRuns();
  await gateway.enqueue("work", 600);
  const program = cliFor(gateway).start("list tasks --all");
  program.child.stdout!.destroy();
  expect(await endOf(program)).toEqual({ code: 0, stdout: "", stderr: "" });

  if (process.platform !== "linux") return;
  const env = { TICKGATE_URL: gateway.url, TICKGATE_KEY: ADMIN_KEY };
  const full = new Program("sh", ["-c", '"$0" "$1" list tasks > /dev/full', process.execPath, CLI], { env });
  expect(await endOf(full)).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot write the output") });
});

test("with no settings a command finds the local gateway's key, and says what is missing otherwise", async () => {
  const gateway = await startGateway();
  const cli = cliFor(gateway);
  const cwd = temporaryFolder();
  const env = { TICKGATE_URL: undefined, TICKGATE_KEY: "", TICKGATE_PORT: new URL(gateway.url).port };
  expect(await cli.refusal("status", { cwd, env })).toContain("No key: .tickgate/admin.key is not here.");
  mkdirSync(path.join(cwd, ".tickgate"));
  writeFileSync(path.join(cwd, ".tickgate/admin.key"), `${ADMIN_KEY}\r\n`);
  expect(await cli.text("list apps", { cwd, env })).toContain("shop");
  expect(await cli.refusal("status --url localhost:4000", { cwd, env })).toContain("is not an HTTP address");
  expect(await cli.refusal("status --key wrong")).toMatch(/^tickgate: .*key/i);
  await gateway.gateway.close();
  for (const line of ["status", "watch", "wait run_1"])
    expect(await cli.refusal(line)).toContain("Start a gateway with `tickgate serve`");
});

test("cron explains an expression alike with a gateway and without one", async () => {
  const cli = cliFor(await startGateway());
  const alone = { env: { TICKGATE_URL: undefined, TICKGATE_KEY: undefined } };
  const line = ["cron", "15 2 * * *", "--timezone", "europe/paris", "--from", "2027-03-27", "--count", "2"];
  const expected = "At 02:15 (Europe/Paris)\nSat 2027-03-27 02:15:00+01:00\nSun 2027-03-28 03:00:00+02:00\n";
  expect([await cli.text(line), await cli.text(line, alone)]).toEqual([expected, expected]);
  expect(await cli.refusal(["cron", "61 * * * *"], alone)).toContain("61");
  const antJob = ["cron", "0 0 2", "--dialect", "antjob", "--from", "2027-03-27", "--count", "1"];
  expect(await cli.text(antJob, alone)).toBe("At 02:00 (UTC)\nSat 2027-03-27 02:00:00Z\n");
  expect(await cli.refusal(["cron", "0 2 * * ? *"], alone)).toContain("is ambiguous");
  expect(await cli.refusal("cron 0 2 LICENSE docs", alone)).toContain("Put the whole expression in quotes");
  expect(await endOf(cli.start(["cron", "0 0 0 1 1 * 2020"], alone))).toMatchObject({
    code: 1,
    stderr: "tickgate: The expression has no next time.\n",
  });
});

test("help loads neither the gateway nor what the commands need to run", async () => {
  const source = `process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));
    require(${JSON.stringify(path.join(CLI, "../program.js"))}).createProgram().parse(["--help"], { from: "user" });`;
  const { stdout, stderr } = await endOf(node(["-e", source]));
  expect(stdout).toContain("trigger");
  expect(stderr).toContain("commander");
  expect(stderr).not.toMatch(/node_modules.(typeorm|graphql|graphql-ws|ws|cli-table3|cli-progress|mysql2)[\\/]/);
});
