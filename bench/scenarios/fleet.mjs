import { besideBullmq } from "../beside-bullmq.mjs";
import { figure } from "../report.mjs";
import { drain, fill } from "../workload.mjs";

export default function (bench) {
  const count = bench.scaled(100_000);
  const title = `${figure(count)} tasks of 20 ms, for 50 workers at concurrency 10: tasks a second`;
  return besideBullmq(bench, { name: "fleet", title, least: { SQLite: 1, MariaDB: 0.7 } }, async (queue) => {
    await fill(queue, count);
    return (count / (await drain(queue, count, { workers: 50, concurrency: 10, handlerMs: 20 }))) * 1000;
  });
}
