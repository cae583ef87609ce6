import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { json } from "node:stream/consumers";
import Sqlite from "better-sqlite3";
import { createConnection } from "mysql2/promise";
import { createGateway, FakeClock, type GatewayOptions } from "../../src";
import { createDatabase } from "../support/database";
import { afterTest, ADMIN_KEY, at, engine, eventually, MINUTE, SECOND, TestGateway } from "../support/gateway";

const fixture = (name: string) => readFileSync(path.join(__dirname, "../fixtures", name), "utf8");
const [{ now }, ...readings] = fixture("initial.readings.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** The current code on the dump, at the moment when it was taken. */
async function openDump(options: GatewayOptions = {}): Promise<TestGateway> {
  const database = await createDatabase();
  afterTest(() => database.drop());
  const dump = fixture(`initial.${engine}.sql`);
  if (engine === "sqlite") new Sqlite(database.url.slice("sqlite:".length)).exec(dump).close();
  else {
    const connection = await createConnection({ uri: database.url, multipleStatements: true });
    await connection.query(dump).finally(() => connection.end());
  }
  const [clock, faults] = [new FakeClock(now), [] as unknown[]];
  const settings = { database: database.url, port: 0, adminKey: ADMIN_KEY, logLevel: "silent", ...options } as const;
  const gateway = await createGateway({ ...settings, clock, onFault: (fault) => faults.push(fault) });
  afterTest(() => gateway.close().then(() => expect(faults).toEqual([])));
  await clock.settle();
  return new TestGateway(gateway, clock, database, [], faults, options);
}

test("the API reads from the dump what it read when the dump was taken", async () => {
  const gateway = await openDump();
  for (const { query, data } of readings) expect(await gateway.data(query)).toEqual(data);
  expect(await gateway.database.query("SELECT run_key, state FROM run_outcomes WHERE had_errors")).toEqual([
    { run_key: "suspended", state: "SUSPENDED" },
  ]);
  const [first] = await gateway.enqueue("mail", [{ key: "done" }, { key: "done " }]);
  expect(first).toBe("task_1");
  expect(await gateway.one(`{ tasks(filter: { key: "done " }) { nodes { state } } }`)).toEqual({
    nodes: [{ state: "PENDING" }],
  });
  expect(await gateway.publish([{ topic: "orders", payload: 1, key: "first" }])).toEqual({ published: 0, dropped: 1 });
});

test("a job's unsuccessful attempts in the dump are found by the job", async () => {
  const gateway = await openDump();
  const { nodes } = await gateway.one("{ attempts { nodes { id outcome task { job { name } } } } }");
  const failed = nodes.filter(({ outcome, task }: any) => outcome === "FAILED" && task.job.name === "mail");
  expect(failed).toHaveLength(2);
  expect(await gateway.one(`{ attempts(filter: { job: "mail", outcomes: [FAILED] }) { nodes { id } } }`)).toEqual({
    nodes: failed.map(({ id }: any) => ({ id })),
  });
});

test("all the dump's open work can be finished", async () => {
  const calls: any[] = [];
  const receiver = createServer(async (request, response) => {
    calls.push(await json(request));
    response.end();
  }).listen(0, "127.0.0.1");
  afterTest(() => receiver.close());
  await once(receiver, "listening");
  const host = `127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const gateway = await openDump({ webhookHosts: [host] });
  await gateway.update("webhook_1", { url: `http://${host}/` });
  const workerId = "worker_1";

  const held = await gateway.claim("mail", { workerId, claimKey: "held" });
  expect(held).toMatchObject([{ attempt: 1, task: { key: "running" } }]);
  expect(await gateway.report(held)).toMatchObject([{ status: "ACCEPTED" }]);
  const suspended = await gateway.one("{ runs(filter: { states: [SUSPENDED] }) { nodes { id } } }");
  await gateway.act("resumeRun", suspended.nodes[0].id);
  await gateway.createJob("late", { mode: "MESSAGE", topic: "unheard" });

  const done: any[] = [];
  for (let round = 0; round < 12; round++) {
    const leases = await gateway.claim(["mail", "sum", "tick", "pack", "late", "step"], { workerId });
    done.push(...leases.map(({ task }) => task));
    await gateway.report(leases);
    await gateway.clock.advance(25 * SECOND);
  }
  const of = (job: string) => done.filter((task) => task.job.name === job);
  expect(of("mail").map((task) => task.key)).toEqual(["pending", "retrying", "delayed"]);
  expect(
    of("sum")
      .map((task) => task.dataTime)
      .sort(),
  ).toEqual([-60, -1, 0, 1].map((minutes) => at(minutes * MINUTE)));
  expect(of("tick").map((task) => task.dataTime)).toEqual([at(2 * MINUTE)]);
  expect(done.flatMap((task) => task.messages.map((message: any) => message.payload)).sort()).toEqual([1, 2, 3, 4]);
  expect(of("step")).toContainEqual(expect.objectContaining({ step: "b", inputs: { a: { ok: true } } }));
  expect(
    await gateway.data(`{
      tasks(filter: { states: [PENDING, RUNNING] }) { totalCount }
      runs { nodes { state } }
      app(name: "shop") { messageCount job(name: "sum") { watermark } }
    }`),
  ).toEqual({
    tasks: { totalCount: 0 },
    runs: { nodes: Array(8).fill({ state: "SUCCEEDED" }) },
    app: { messageCount: 0, job: { watermark: at(2 * MINUTE) } },
  });
  await eventually(() =>
    ["TASK_FAILED", "RUN_SUSPENDED"].every((kind) => calls.some(({ data }) => data.kind === kind)),
  );
});

test("a subscriber can read the dump's events, and goes on into new ones", async () => {
  const gateway = await openDump();
  const beginning = (await gateway.cursor()).replace(/\d+$/, "0");
  const stream = gateway.subscribe(
    `subscription { taskUpdated(after: "${beginning}", filter: { app: "shop", job: "mail", enteredStates: [PENDING] }) { task { key } } }`,
  );
  await gateway.enqueue("mail", [{ key: "new" }]);
  expect((await stream.take(8)).map(({ task }) => task.key)).toEqual([
    ...["done", "failed", "retrying", "running", "pending", "delayed"],
    ...["retrying", "new"],
  ]);
});
