import { FlowProducer, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { later } from "../processes.mjs";

const connectionTo = (port) => ({ host: "127.0.0.1", port, maxRetriesPerRequest: null });

export async function open(servers) {
  const port = await servers.address("Redis");
  const redis = new Redis(connectionTo(port));
  await redis.flushall();
  const queue = new Queue("bench", { connection: connectionTo(port) });
  const flows = new FlowProducer({ connection: connectionTo(port) });
  await Promise.all([queue.waitUntilReady(), flows.waitUntilReady()]);
  return {
    name: "BullMQ",
    system: "bullmq",
    addresses: [port],
    enqueue: (payloads) =>
      payloads.length === 1
        ? queue.add("noop", payloads[0])
        : queue.addBulk(payloads.map((data) => ({ name: "noop", data }))),
    finished: () => queue.getCompletedCount(),
    async schedule(count, pattern) {
      for (let n = 0; n < count; n++) await queue.upsertJobScheduler(`s${n}`, { pattern }, { data: { n } });
    },
    /** A flow's child runs before its parent. */
    async startRuns(count, steps) {
      const flow = (n, step) => ({
        name: "noop",
        queueName: "bench",
        data: { n, step },
        children: step > 0 ? [flow(n, step - 1)] : undefined,
      });
      for (let from = 0; from < count; from += 100) {
        const length = Math.min(100, count - from);
        await flows.addBulk(Array.from({ length }, (_, at) => flow((from + at) * steps, steps - 1)));
      }
    },
    close: later(async () => {
      await flows.close();
      await queue.close();
      await redis.flushall();
      await redis.quit();
    }),
  };
}

/** Its guide advises a concurrency of 100 to 300 for handlers that do little. */
export function work(port, handle, concurrency = 300) {
  const options = { connection: connectionTo(port), concurrency };
  return new Worker("bench", async (job) => handle(job.data), options).waitUntilReady();
}
