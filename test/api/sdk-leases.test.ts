import { eventually, SECOND, startGateway } from "../support/gateway";
import { type Proxy, startProxy } from "../support/proxy";
import { afterAttempt, gate, heldHandler, startWorker, succeeded } from "../support/sdk";

const OUTCOMES = "state output errorCount attempts { outcome }";
const outcomes = (...names: string[]) => names.map((outcome) => ({ outcome }));

async function oneRunning(job: object = {}, options: object = { heartbeatSeconds: 0.02 }) {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  const held = heldHandler();
  const worker = await startWorker(gateway, { url: proxy.url, jobs: { work: { ...job, run: held.run } }, ...options });
  const [id] = await gateway.enqueue("work");
  await held.started;
  return { gateway, proxy, held, worker, id };
}

/** Heartbeats go one at a time, so when the second from now leaves, the first has been answered. */
const nextHeartbeat = (proxy: Proxy) => proxy.seen("Heartbeat", proxy.named("Heartbeat").length + 2);

test("heartbeats keep pace with a short lease, and hold it for five times its length", async () => {
  const { gateway, proxy, held, id } = await oneRunning({ leaseSeconds: 0.12 }, { heartbeatSeconds: 30 });
  for (let turn = 0; turn < 6; turn++) {
    await nextHeartbeat(proxy);
    await gateway.clock.advance(100);
  }
  held.finish();
  expect(await afterAttempt(gateway, id, OUTCOMES)).toMatchObject({ output: "done", attempts: outcomes("SUCCEEDED") });
});

test("a heartbeat for over a thousand leases is split, and extends them all", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  await gateway.createJob("work");
  for (const count of [1000, 1]) await gateway.enqueue("work", count);
  const finish = gate();
  const options = { url: proxy.url, concurrency: 1001, heartbeatSeconds: 0.2 };
  await startWorker(gateway, { ...options, handlers: { work: () => finish } });
  const sizes = () => proxy.named("Heartbeat").map((call) => call.reply && call.variables.leases.length);
  await eventually(() => sizes().join().includes("1000,1,"));
  finish.open();
  await succeeded(gateway, 1001);
  expect(proxy.calls.flatMap((call) => call.reply?.errors ?? [])).toEqual([]);
});

test("a cancel aborts the signal, and the handler's last words are logged but its result is not sent", async () => {
  const { gateway, proxy, held, worker, id } = await oneRunning();
  await gateway.one("mutation ($id: ID!) { cancelTasks(ids: [$id]) { count } }", { id });
  expect(await held.aborted).toMatchObject({ name: "AbortError" });
  (await held.started).log("Rolled back");
  await worker.stop();

  expect(await gateway.read(id, `${OUTCOMES} logs { nodes { message } }`)).toMatchObject({
    state: "CANCELLED",
    output: null,
    logs: { nodes: [{ message: "Rolled back" }] },
  });
  expect(proxy.named("Report")).toEqual([]);
  expect(worker.errors).toEqual([]);
});

test("a timeout aborts the signal", async () => {
  const { gateway, held, id } = await oneRunning({ timeoutSeconds: 10 });
  await gateway.clock.advance(11 * SECOND);
  await held.aborted;
  expect(await gateway.read(id, OUTCOMES)).toMatchObject({ state: "PENDING", attempts: outcomes("TIMED_OUT") });
});

test("a lease lost behind a broken network aborts the signal as soon as a heartbeat gets through", async () => {
  const { gateway, proxy, held, id } = await oneRunning({ maxRetries: 0 });
  proxy.decide = () => "refuse";
  await nextHeartbeat(proxy);
  await gateway.clock.advance(31 * SECOND);
  expect((await held.started).signal.aborted).toBe(false);
  proxy.decide = () => undefined;
  await held.aborted;
  expect(await gateway.read(id, OUTCOMES)).toMatchObject({ state: "FAILED", attempts: outcomes("LOST") });
});

test("a report that comes after its lease has ended changes nothing, and onError hears of it", async () => {
  const { gateway, held, worker, id } = await oneRunning({}, { heartbeatSeconds: 30 });
  await gateway.one("mutation ($id: ID!) { cancelTasks(ids: [$id]) { count } }", { id });
  held.finish();
  await worker.stop();
  expect(worker.errors).toEqual([expect.stringContaining(`The report on ${id} of job "work" was not taken`)]);
  expect(await gateway.read(id, OUTCOMES)).toMatchObject({ state: "CANCELLED", output: null });
});

test("a stop lets running handlers finish, claims nothing more, and goes offline", async () => {
  const { gateway, proxy, held, worker, id } = await oneRunning();
  const stopped = worker.stop();
  await eventually(async () => (await gateway.metric("tickgate_waiting_claims")) === 0);
  await nextHeartbeat(proxy);
  const [later] = await gateway.enqueue("work");
  held.finish();
  await stopped;

  expect(await gateway.read(id, OUTCOMES)).toMatchObject({ state: "SUCCEEDED", output: "done" });
  expect(await gateway.read(later, OUTCOMES)).toMatchObject({ state: "PENDING", attempts: [] });
  expect(await gateway.read(worker.id!, "online runningTasks")).toEqual({ online: false, runningTasks: 0 });
  expect(worker.errors).toEqual([]);
});

test("a stop whose grace is cut short aborts the handler and releases its task", async () => {
  const { gateway, held, worker, id } = await oneRunning();
  await Promise.all([worker.stop(), worker.stop({ graceSeconds: 0 })]);
  expect((await held.aborted).message).toBe("The worker is stopping.");
  expect(await gateway.read(id, OUTCOMES)).toEqual({
    state: "PENDING",
    output: null,
    errorCount: 0,
    attempts: outcomes("RELEASED"),
  });
});

test("leases granted to a claim that a stop cuts off are released at once, not after the grace", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  await gateway.createJob("work");
  const [running] = await gateway.enqueue("work");
  proxy.decide = (call) => (call === proxy.named("Claim")[1] ? "hold reply" : undefined);
  const held = heldHandler();
  const worker = await startWorker(gateway, { url: proxy.url, handlers: { work: held.run } });
  await held.started;
  const [unheard] = await gateway.enqueue("work");
  await eventually(() => proxy.named("Claim")[1]?.reply);

  const stopped = worker.stop();
  expect(await afterAttempt(gateway, unheard, OUTCOMES)).toMatchObject({ attempts: outcomes("RELEASED") });
  expect(await gateway.read(running, "state")).toEqual({ state: "RUNNING" });
  held.finish();
  await stopped;
});

test("a stop waits for the heartbeat in flight, which would otherwise bring the worker back online", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  const worker = await startWorker(gateway, { url: proxy.url, heartbeatSeconds: 0.02, handlers: { work() {} } });
  const beat = gate<undefined>();
  proxy.decide = ({ name }) => (name === "Heartbeat" ? beat : undefined);
  await proxy.seen("Heartbeat", proxy.named("Heartbeat").length + 1);
  const stopped = worker.stop();
  await eventually(() => proxy.named("Recover").at(-1)?.reply);
  beat.open(undefined);
  await stopped;
  expect(proxy.named("Heartbeat").at(-1)!.reply).toMatchObject({ data: { heartbeat: { stop: [] } } });
  expect(await gateway.read(worker.id!, "online")).toEqual({ online: false });
});
