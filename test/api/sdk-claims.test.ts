import { eventually, startGateway } from "../support/gateway";
import { startProxy } from "../support/proxy";
import { afterAttempt, enqueueJson, startWorker, succeeded } from "../support/sdk";

test.each([413, 502])(
  "when large replies become a %d, claims shrink, and only a task that is too large by itself fails",
  async (status) => {
    const gateway = await startGateway();
    const proxy = await startProxy(gateway);
    proxy.screen = (reply) => (reply.length > 30_000 ? status : undefined);
    await gateway.createJob("work");
    const sizes = [10_000, 10_000, 50_000, 10_000, 10_000, 10_000, 10_000];
    const ids = await gateway.enqueue(
      "work",
      sizes.map((size) => ({ payload: "x".repeat(size) })),
    );
    const handled: string[] = [];
    await startWorker(gateway, { url: proxy.url, handlers: { work: ({ taskId }) => void handled.push(taskId) } });
    await succeeded(gateway, 6);

    expect(handled.sort()).toEqual(ids.toSpliced(2, 1));
    for (const id of handled) expect(await gateway.read(id, "errorCount")).toEqual({ errorCount: 0 });
    await eventually(async () => (await gateway.read(ids[2], "errorCount")).errorCount > 0);
    expect(await afterAttempt(gateway, ids[2], "state errorCount lastAttempt { error { code } }")).toEqual({
      state: "PENDING",
      errorCount: 1,
      lastAttempt: { error: { code: "NOT_DELIVERED" } },
    });
  },
);

test("a claim that is refused as too large, with nothing granted, is told and made again smaller", async () => {
  const gateway = await startGateway();
  const proxy = await startProxy(gateway);
  proxy.decide = ({ name, variables }) => (name === "Claim" && variables.limit > 5 ? 413 : undefined);
  await gateway.createJob("work");
  await gateway.enqueue("work", 5);
  const worker = await startWorker(gateway, { url: proxy.url, handlers: { work() {} } });
  await succeeded(gateway, 5);
  expect(worker.errors[0]).toMatch(/HTTP 413.*\(retrying\)$/);
});

test("one worker declares and serves 2,000 jobs", async () => {
  const gateway = await startGateway();
  const names = Array.from({ length: 2000 }, (_, n) => `job-${n}`);
  const jobs = Object.fromEntries(names.map((name) => [name, { run: () => name }]));
  const worker = await startWorker(gateway, { jobs });
  for (const name of ["job-0", "job-1999"]) {
    const [id] = await gateway.enqueue(name);
    expect(await afterAttempt(gateway, id, "output")).toEqual({ output: name });
  }
  expect(worker.errors).toEqual([]);
});

test("a default worker drains a topic of 1,000 messages that each hold 3,000 short numbers", async () => {
  const gateway = await startGateway();
  await gateway.createJob("read", { mode: "MESSAGE", topic: "sensors" });
  const payload = Array.from({ length: 3000 }, (_, n) => 20 + (n % 100) / 10);
  const publish = `mutation ($messages: [MessageInput!]!) { publishMessages(app: "shop", messages: $messages) { published } }`;
  for (let call = 0; call < 10; call++)
    await gateway.one(publish, { messages: Array.from({ length: 100 }, () => ({ topic: "sensors", payload })) });
  const seen: string[] = [];
  const worker = await startWorker(gateway, {
    handlers: { read: ({ messages }) => void seen.push(...messages.map(({ id }) => id)) },
  });
  await eventually(async () => seen.length >= 1000);
  expect([seen.length, new Set(seen).size, worker.errors]).toEqual([1000, 1000, []]);
});

test("odd payloads reach their handler whole, and leave the worker running", async () => {
  const gateway = await startGateway();
  await gateway.createJob("echo");
  const seen: unknown[] = [];
  const worker = await startWorker(gateway, { handlers: { echo: ({ payload }) => void seen.push(payload) } });
  const long = "1234567890123456789";
  const payloads = [
    long,
    `["${'\\"'.repeat(120_000)}",${long}]`,
    `{"__proto__":{"id":${long}},"toJSON":${long},"constructor":null}`,
    `${"[".repeat(63)}${long}${"]".repeat(63)}`,
    `["\\u0000\\\\",${long}]`,
    `[${Array(12_000).fill(long).join()}]`,
  ];
  for (const json of payloads) await afterAttempt(gateway, await enqueueJson(gateway, "echo", json), "state");
  expect(seen.map((payload) => JSON.stringify(payload))).toEqual(
    payloads.map((json) => json.replaceAll(long, `"${long}"`)),
  );
  expect(worker.errors).toEqual([]);
});
