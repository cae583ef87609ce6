import { eventually, startGateway } from "../support/gateway";
import { startProxy } from "../support/proxy";
import { afterAttempt, gate, startWorker, succeeded } from "../support/sdk";

const MB = 1024 * 1024;

async function backlog(count: number) {
  const gateway = await startGateway();
  await gateway.createJob("work");
  const ids: string[] = [];
  while (ids.length < count) ids.push(...(await gateway.enqueue("work", Math.min(count - ids.length, 1000))));
  return { gateway, ids, proxy: await startProxy(gateway) };
}

test("claims, log lines and reports travel a thousand to a call", async () => {
  const { gateway, ids, proxy } = await backlog(2000);
  const done: string[] = [];
  const worker = await startWorker(gateway, {
    url: proxy.url,
    concurrency: 1500,
    handlers: { work: ({ taskId, log }) => void (done.push(taskId), log("Done")) },
  });
  await succeeded(gateway, 2000);

  expect(done).toEqual(ids);
  const granted = proxy.named("Claim").flatMap((call) => call.reply?.data.claimTasks.leases.length ?? []);
  expect(granted).toEqual([1000, 1000]);
  expect(proxy.named("Log").map((call) => call.variables.entries.length)).toEqual([1000, 1000]);
  expect(proxy.named("Report").map((call) => call.variables.reports.length)).toEqual([1000, 1000]);
  expect(worker.errors).toEqual([]);
});

test("claiming goes on while a report is in flight, until three batches are unacknowledged", async () => {
  const { gateway, proxy } = await backlog(100);
  const reporting = gate<undefined>();
  proxy.decide = ({ name }) => (name === "Report" ? reporting : undefined);
  let handled = 0;
  await startWorker(gateway, {
    url: proxy.url,
    heartbeatSeconds: 0.02,
    claimAhead: false,
    handlers: { work: () => void handled++ },
  });

  await eventually(() => handled >= 30);
  await proxy.seen("Heartbeat", proxy.named("Heartbeat").length + 3);
  expect([handled, proxy.named("Report").length]).toEqual([30, 1]);
  reporting.open(undefined);
  await succeeded(gateway, 100);
  expect(proxy.named("Report")[1].variables.reports).toHaveLength(20);
});

test("no more than `concurrency` handlers run, and a freed slot is filled at once", async () => {
  const { gateway, proxy } = await backlog(5);
  const finishes: (() => void)[] = [];
  const work = () => new Promise<void>((resolve) => finishes.push(resolve));
  await startWorker(gateway, { url: proxy.url, concurrency: 3, handlers: { work } });
  await eventually(() => finishes.length === 3);
  finishes[0]();
  await eventually(() => finishes.length === 4);
  await succeeded(gateway, 1);
  expect(proxy.named("Claim").map((call) => call.variables.limit)).toEqual([3, 1]);
  finishes.forEach((finish) => finish());
  await eventually(() => finishes.length === 5);
  finishes[4]();
});

test("an idle worker keeps one claim waiting, which brings the next task", async () => {
  const { gateway, proxy } = await backlog(0);
  await startWorker(gateway, { url: proxy.url, heartbeatSeconds: 0.02, handlers: { work: () => {} } });
  await proxy.seen("Heartbeat", 10);
  expect(proxy.named("Claim")).toHaveLength(1);
  const [id] = await gateway.enqueue("work");
  await succeeded(gateway, 1);
  expect(proxy.named("Claim")[0].reply.data.claimTasks.leases[0].task.id).toBe(id);
});

test("reports that come to over 8 MB are split into calls that fit", async () => {
  const { gateway, proxy } = await backlog(40);
  const output = "语".repeat(80_000);
  const worker = await startWorker(gateway, { url: proxy.url, concurrency: 40, handlers: { work: () => output } });
  await succeeded(gateway, 40);
  expect(proxy.named("Report").map((call) => call.bytes <= 8 * MB)).toEqual([true, true]);
  expect(worker.errors).toEqual([]);
});

test("reports may publish a thousand messages each in one call", async () => {
  const { gateway, proxy } = await backlog(2);
  await startWorker(gateway, {
    url: proxy.url,
    handlers: { work: ({ publish }) => Array.from({ length: 1000 }, (_, n) => publish("orders", n)).length },
  });
  await succeeded(gateway, 2);
  expect((await gateway.one(`{ app(name: "shop") { messageCount } }`)).messageCount).toBe(2000);
});

test("calls that a proxy finds too large are halved until they pass, with log lines in order", async () => {
  const { gateway, ids, proxy } = await backlog(8);
  proxy.decide = ({ bytes }) => (bytes > 5000 ? 413 : undefined);
  const lines = [..."abc"].map((letter) => letter.repeat(2000));
  const worker = await startWorker(gateway, {
    url: proxy.url,
    handlers: { work: ({ log }) => (lines.forEach((line) => log(line)), lines[0]) },
  });
  await succeeded(gateway, 8);
  for (const id of ids) {
    const { logs } = await gateway.read(id, "logs { nodes { message } }");
    expect(logs.nodes).toEqual(lines.map((message) => ({ message })));
  }
  expect(worker.errors).toEqual([]);
});

test.each([
  [10_000, "9501"],
  [10_001, "[2 lines left out]"],
  [25_000, "[15001 lines left out]"],
])("of %d log lines, the first and the last are kept, with a mark for any between", async (count, mark) => {
  const { gateway, ids, proxy } = await backlog(1);
  await startWorker(gateway, {
    url: proxy.url,
    handlers: { work: ({ log }) => Array.from({ length: count }).forEach((_, n) => log(n + 1)) },
  });
  await proxy.seen("Report");
  const { state, logs } = await afterAttempt(gateway, ids[0], "state logs(last: 501) { totalCount nodes { message } }");
  expect([state, logs.totalCount]).toEqual(["SUCCEEDED", 10_000]);
  const last = Array.from({ length: 499 }, (_, n) => String(count - 498 + n));
  expect(logs.nodes.map((line: any) => line.message)).toEqual(["9500", mark, ...last]);
  expect(proxy.named("Log")).toHaveLength(10);
});

test("claiming pauses while 64 MB of reports are unacknowledged, though few tasks are", async () => {
  const { gateway, proxy } = await backlog(40);
  proxy.decide = ({ name }) => (name === "Report" ? "hang" : undefined);
  let handled = 0;
  await startWorker(gateway, {
    url: proxy.url,
    heartbeatSeconds: 0.02,
    timeoutSeconds: 2,
    handlers: { work: () => (handled++, "x".repeat(7 * MB)) },
  });
  await proxy.seen("Report");
  await proxy.seen("Heartbeat", proxy.named("Heartbeat").length + 3);
  expect([handled, proxy.named("Claim").length]).toEqual([10, 1]);
});
