import { setTimeout as sleep } from "node:timers/promises";
import { atMost, percentile, Table } from "../report.mjs";
import * as bullmq from "../systems/bullmq.mjs";
import * as graphile from "../systems/graphile-worker.mjs";
import * as tickgate from "../systems/tickgate.mjs";
import { hireWorkers, now } from "../workload.mjs";

const SQLITE = "Tickgate, SQLite";

/** Sends each task once the one before has been handled and all has gone quiet. */
async function latencies(queue, workers, count) {
  const sentAt = [];
  for (let n = 0; n < count; n++) {
    sentAt.push(now());
    await queue.enqueue([{ n }]);
    await workers.untilHandled(n + 1);
    await sleep(10);
  }
  const handledAt = await workers.takeExactly(count);
  return sentAt.map((sent, n) => handledAt.get(n) - sent);
}

/** Gets each system's code compiled, as it is in a process that has been up for a while. */
async function warmUp(queue, workers, count) {
  for (let n = 0; n < count; n++) await queue.enqueue([{ n }]);
  await workers.untilHandled(count);
  await workers.forget();
}

export default async function ({ servers, rounds, scaled }) {
  const [p50, p99] = ["p50", "p99"].map((name) => new Table(`Idle, from enqueue to handler, ${name}: ms`));
  const queues = [
    await tickgate.open(servers, "SQLite"),
    await bullmq.open(servers),
    await tickgate.open(servers, "MariaDB"),
    await graphile.open(servers),
  ];
  const crews = new Map();
  for (const queue of queues) {
    crews.set(queue, await hireWorkers(queue));
    await crews.get(queue).start();
    await warmUp(queue, crews.get(queue), scaled(3000));
  }
  for (let round = 0; round < rounds; round++) {
    for (const [queue, workers] of crews) {
      const samples = await latencies(queue, workers, scaled(300));
      p50.add(queue.name, percentile(samples, 0.5));
      p99.add(queue.name, percentile(samples, 0.99));
    }
  }
  return {
    tables: [p50, p99],
    targets: [
      atMost(1.3, "p50, SQLite over BullMQ", p50.ratio(SQLITE, "BullMQ")),
      atMost(3, "p50, MariaDB over BullMQ", p50.ratio("Tickgate, MariaDB", "BullMQ")),
      atMost(3, "p99, SQLite over BullMQ", p99.ratio(SQLITE, "BullMQ")),
    ],
  };
}
