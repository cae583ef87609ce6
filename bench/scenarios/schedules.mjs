import { setTimeout as sleep } from "node:timers/promises";
import { atMost, figure, percentile, Table } from "../report.mjs";
import * as bullmq from "../systems/bullmq.mjs";
import * as tickgate from "../systems/tickgate.mjs";
import { hireWorkers, now } from "../workload.mjs";

const MINUTE = 60_000;

/** Each system's schedules fire once a minute, at a second of its own, so that the systems take turns. */
export default async function ({ servers, rounds, scaled }) {
  const count = scaled(10_000);
  const started = new Table(`${figure(count)} schedules due in one second, p99 until a worker has the task: ms`);
  const queues = [
    await tickgate.open(servers, "SQLite"),
    await bullmq.open(servers),
    await tickgate.open(servers, "MariaDB"),
  ];
  const crews = [];
  for (const [turn, queue] of queues.entries()) {
    crews.push(await hireWorkers(queue));
    await crews[turn].start();
    await queue.schedule(count, `${turn * 20} * * * * *`);
  }

  const firstTurn = Math.ceil((Date.now() + 15_000) / 20_000);
  for (let turn = firstTurn; turn < firstTurn + rounds * queues.length; turn++) {
    const [queue, workers, slot] = [queues[turn % 3], crews[turn % 3], turn * (MINUTE / 3)];
    if (Date.now() > slot - 1000) throw new Error(`The turn before ${queue.name}'s took over 19 s. Lower --scale.`);
    await sleep(slot - Date.now() - 1000);
    await workers.forget();
    const due = now() + slot - Date.now();
    await workers.untilHandled(count);
    started.add(queue.name, percentile([...(await workers.takeExactly(count)).values()], 0.99) - due);
  }
  const targets = Object.entries({ SQLite: 0.4, MariaDB: 0.7 }).map(([engine, bound]) =>
    atMost(bound, `p99 until a worker has it, ${engine} over BullMQ`, started.ratio(`Tickgate, ${engine}`, "BullMQ")),
  );
  return { tables: [started], targets };
}
