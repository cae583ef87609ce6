import { peakMegabytes } from "../processes.mjs";
import { atLeast, atMost, figure, Table } from "../report.mjs";
import * as bullmq from "../systems/bullmq.mjs";
import * as graphile from "../systems/graphile-worker.mjs";
import * as pgBoss from "../systems/pg-boss.mjs";
import * as tickgate from "../systems/tickgate.mjs";
import { drain, fill, timed } from "../workload.mjs";

const [SQLITE, MARIADB] = ["Tickgate, SQLite", "Tickgate, MariaDB"];

export default async function ({ servers, rounds, scaled }) {
  const count = scaled(100_000);
  const drained = new Table(`Drain ${figure(count)} no-op tasks: tasks a second`);
  const enqueued = new Table("Enqueue in calls of 1,000: tasks a second");
  const memory = new Table("The gateway's peak resident memory: MB");
  const contenders = [
    () => tickgate.open(servers, "SQLite"),
    () => bullmq.open(servers),
    () => tickgate.open(servers, "MariaDB"),
    () => graphile.open(servers),
    () => tickgate.open(servers, "MariaDB", 2),
    () => pgBoss.open(servers),
    ...(servers.hasMysql ? [() => tickgate.open(servers, "MySQL")] : []),
  ];
  for (let round = 0; round < rounds; round++) {
    for (const open of contenders) {
      const queue = await open();
      const filling = await timed(() => fill(queue, count));
      if (queue.addresses.length === 1) enqueued.add(queue.name, (count / filling) * 1000);
      await queue.settle?.();
      drained.add(queue.name, (count / (await drain(queue, count))) * 1000);
      if (queue.gateway) memory.add(queue.name, peakMegabytes(queue.gateway));
      await queue.close();
    }
  }
  const [fastest] = ["BullMQ", "Graphile Worker", "pg-boss"].sort((a, b) => drained.median(b) - drained.median(a));
  return {
    tables: [drained, enqueued, memory],
    targets: [
      atLeast(2, "drain, SQLite over BullMQ", drained.ratio(SQLITE, "BullMQ")),
      atLeast(1, `drain, SQLite over the fastest peer, ${fastest}`, drained.ratio(SQLITE, fastest)),
      atLeast(1.3, "drain, MariaDB over BullMQ", drained.ratio(MARIADB, "BullMQ")),
      atLeast(1.5, "enqueue, SQLite over BullMQ", enqueued.ratio(SQLITE, "BullMQ")),
      atLeast(1.5, "enqueue, MariaDB over BullMQ", enqueued.ratio(MARIADB, "BullMQ")),
      atMost(300, "peak memory in MB", Math.max(memory.median(SQLITE), memory.median(MARIADB))),
    ],
  };
}
