import { eventually, startGateway } from "../support/gateway";
import { startProxy } from "../support/proxy";
import { afterAttempt, startWorker, succeeded } from "../support/sdk";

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
