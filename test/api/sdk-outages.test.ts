import { createClient, type Handler } from "../../src/worker";
import { ADMIN_KEY, afterTest, eventually, HOUR, startGateway } from "../support/gateway";
import { type Fate, startProxy } from "../support/proxy";
import { afterAttempt, heldHandler, newWorker, startWorker, succeeded } from "../support/sdk";

const ENQUEUE = `mutation { enqueueTasks(app: "shop", job: "work", tasks: [{}]) { id } }`;
const RECORD = "state attemptCount logs { nodes { message } }";
const ONCE = { state: "SUCCEEDED", attemptCount: 1, logs: { nodes: [{ message: "Working" }] } };

test.each<Fate>(["drop reply", "refuse", 502])(
  "when every call meets %j the first time, each task runs, logs and publishes once",
  async (fate) => {
    const gateway = await startGateway();
    const proxy = await startProxy(gateway);
    await gateway.createJob("work");
    const ids = await gateway.enqueue("work", 6);
    const tried = new Set<string>();
    proxy.decide = ({ name, variables }) => {
      const call = name + JSON.stringify(variables);
      return tried.has(call) ? undefined : (tried.add(call), fate);
    };
    const handled: string[] = [];
    const work: Handler = ({ taskId, log, publish, progress }) => {
      handled.push(taskId);
      log("Working");
      progress(1);
      publish("done", taskId);
    };
    const worker = await startWorker(gateway, { url: proxy.url, concurrency: 2, handlers: { work } });
    await succeeded(gateway, 6);
    await worker.stop();

    expect(handled).toEqual(ids);
    for (const id of ids) expect(await gateway.read(id, RECORD)).toEqual(ONCE);
    expect(await gateway.one(`{ app(name: "shop") { messageCount workers { nodes { online } } } }`)).toEqual({
      messageCount: 6,
      workers: { nodes: [{ online: false }] },
    });
    expect(worker.errors.filter((message) => !message.endsWith("(retrying)"))).toEqual([]);
  },
);

test("a report is kept while the gateway is away for an hour, and the outage is told once", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  const held = heldHandler();
  const worker = await startWorker(gateway, { url: proxy.url, concurrency: 1, jobs: { work: { run: held.run } } });
  const [id] = await gateway.enqueue("work");
  const { log } = await held.started;
  await gateway.gateway.close();
  log("Working");
  held.finish();
  await proxy.seen("Log", 3);
  expect(worker.errors).toEqual([expect.stringMatching(/did not answer.*\(retrying\)$/)]);

  const restarted = await gateway.restart(HOUR);
  expect(await afterAttempt(restarted, id, RECORD)).toEqual(ONCE);
  await restarted.enqueue("work");
  await succeeded(restarted, 2);
  await worker.stop();
});

test("a worker moves to the next URL when one fails, and stays there", async () => {
  const gateway = await startGateway();
  const [first, second] = [await startProxy(gateway), await startProxy(gateway)];
  const held = heldHandler();
  const worker = await startWorker(gateway, {
    url: [first.url, second.url],
    concurrency: 1,
    jobs: { work: { run: held.run } },
  });
  await gateway.enqueue("work");
  await held.started;
  expect(second.calls).toEqual([]);
  first.decide = () => 503;
  held.finish();
  await succeeded(gateway, 1);

  const before = first.calls.length;
  await gateway.enqueue("work", 3);
  await succeeded(gateway, 4);
  expect(first.calls).toHaveLength(before);
  expect(worker.errors).toEqual([]);
});

test("a claim that waits on a frozen gateway follows the heartbeats to the next, with its key", async () => {
  const gateway = await startGateway();
  const [frozen, second] = [await startProxy(gateway), await startProxy(gateway)];
  frozen.decide = () => (frozen.named("Claim").length > 0 ? "hang" : undefined);
  await startWorker(gateway, {
    url: [frozen.url, second.url],
    waitSeconds: 50,
    timeoutSeconds: 2,
    heartbeatSeconds: 0.05,
    jobs: { work: { run() {} } },
  });
  await eventually(() => second.named("Claim").length > 0, 40_000);
  expect(second.named("Claim")[0].variables).toEqual(frozen.named("Claim")[0].variables);
  await gateway.enqueue("work");
  await succeeded(gateway, 1);
});

test("a stop in an outage gives up in time, and says what was not sent", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  const held = heldHandler();
  const worker = await startWorker(gateway, { url: proxy.url, timeoutSeconds: 1, jobs: { work: { run: held.run } } });
  await gateway.enqueue("work");
  await held.started;
  proxy.decide = () => "refuse";
  held.finish();
  await proxy.seen("Report");
  await worker.stop({ graceSeconds: 0 });
  expect(worker.errors.slice(-2)).toEqual([
    "Stopping with 1 reports unsent. Those tasks may run again.",
    expect.stringMatching(/^Could not disconnect/),
  ]);
});

test("log lines that pile up in an outage are dropped past 64 MB, and onError hears of it once", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  const held = heldHandler();
  const worker = await startWorker(gateway, { url: proxy.url, timeoutSeconds: 1, jobs: { work: { run: held.run } } });
  await gateway.enqueue("work");
  const { log } = await held.started;
  proxy.decide = ({ name }) => (name === "Log" ? "hang" : undefined);
  const line = "x".repeat(8000);
  const dropped = () => worker.errors.filter((message) => message.startsWith("Dropped"));
  for (let n = 0; n < 8000; n++) log(line);
  expect(dropped()).toEqual([]);
  for (let n = 0; n < 1000; n++) log(line);
  expect(dropped()).toEqual(["Dropped all but each task's last log lines: over 64 MB of them are waiting."]);
});

describe("connecting", () => {
  const jobs = { work: { run() {} } };

  test("creates the app and its jobs with a WORKER key, and leaves an existing job's settings alone", async () => {
    const gateway = await startGateway();
    const client = await gateway.withKey("WORKER", ["depot"]);
    for (const priority of [70, 80]) {
      const options = { app: "depot", instance: "one", version: `v${priority}` };
      await (await startWorker(client, { ...options, jobs: { work: { priority, run() {} } } })).stop();
    }
    const fields = "version jobs { nodes { name priority } } workers { nodes { instance pid } }";
    expect(await gateway.one(`{ app(name: "depot") { ${fields} } }`)).toEqual({
      version: "v80",
      jobs: { nodes: [{ name: "work", priority: 70 }] },
      workers: { nodes: [{ instance: "one", pid: process.pid }] },
    });
  });

  test("fails with the cause for a wrong key, app, setting or address", async () => {
    const gateway = await startGateway();
    const [down, other] = [await startProxy(gateway), await startProxy(gateway)];
    down.decide = () => "refuse";
    other.decide = () => 404;
    const limited = await gateway.withKey("WORKER", ["shop"]);
    for (const [options, code, message] of [
      [{ key: "wrong" }, "UNAUTHENTICATED", /key/],
      [{ key: limited.key, app: "depot" }, "FORBIDDEN", /does not cover "depot"/],
      [{ jobs: { work: { mode: "DATA", cron: "never", run() {} } } }, "BAD_USER_INPUT", /work.*cron/],
      [{ jobs: { work: { retries: 3, run() {} } } }, "BAD_USER_INPUT", /retries/],
      [{ url: down.url, connectSeconds: 0.05 }, "UNAVAILABLE", /did not answer/],
      [{ url: other.url }, "BAD_REPLY", /HTTP 404/],
    ] as [object, string, RegExp][]) {
      const failure = await newWorker(gateway, { jobs, ...options })
        .start()
        .catch((error) => error);
      expect({ code: failure.code, message: failure.message }).toEqual({
        code,
        message: expect.stringMatching(message),
      });
    }
  });

  test("happens again when the gateway has forgotten the worker", async () => {
    const gateway = await startGateway();
    const worker = await startWorker(gateway, { handlers: { work() {} }, heartbeatSeconds: 0.02 });
    const { id } = worker;
    await gateway.act("deleteApp", (await gateway.one(`{ app(name: "shop") { id } }`)).id, "");
    await eventually(() => worker.id !== id);
    await gateway.createJob("work");
    await gateway.enqueue("work");
    await succeeded(gateway, 1);
  });

  test("ends for good when the key is revoked, with the handlers aborted", async () => {
    const gateway = await startGateway();
    const client = await gateway.withKey("WORKER");
    const held = heldHandler();
    const worker = await startWorker(client, { heartbeatSeconds: 0.02, jobs: { work: { run: held.run } } });
    await gateway.enqueue("work");
    await held.started;
    await gateway.act("revokeApiKey", client.keyId);
    await expect(worker.stopped).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
    await held.aborted;
    expect(worker.errors).toEqual([expect.stringMatching(/^Stopping, because the gateway refuses/)]);
  });
});

test("the client repeats a query on the next URL, but a mutation only when told that it may", async () => {
  const gateway = await startGateway();
  await gateway.createJob("work");
  const lossy = await startProxy(gateway);
  lossy.decide = () => "drop reply";
  const request = (query: string, options = {}) => {
    const client = createClient({ url: [lossy.url, gateway.url], key: ADMIN_KEY });
    afterTest(client.close);
    return client.request(query, {}, options);
  };
  await expect(request(ENQUEUE)).rejects.toMatchObject({ code: "UNAVAILABLE", sent: true });
  expect(await request("{ tasks { totalCount } }")).toEqual({ tasks: { totalCount: 1 } });
  await request(ENQUEUE.replace("{}", `{ key: "once" }`), { repeatable: true });
  expect(await request("{ tasks { totalCount } }")).toEqual({ tasks: { totalCount: 2 } });
  await expect(request("{ nothing }")).rejects.toMatchObject({ name: "RequestError", code: "BAD_USER_INPUT" });
});
