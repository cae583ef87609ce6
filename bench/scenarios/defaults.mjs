import { besideBullmq } from "../beside-bullmq.mjs";
import { figure } from "../report.mjs";
import { drain, fill } from "../workload.mjs";

export default function (bench) {
  const count = bench.scaled(100_000);
  const title = `${figure(count)} no-op tasks at concurrency 10, the SDK's default: tasks a second`;
  return besideBullmq(bench, { name: "defaults", title, least: { SQLite: 1, MariaDB: 0.7 } }, async (queue) => {
    await fill(queue, count);
    return (count / (await drain(queue, count, { concurrency: 10 }))) * 1000;
  });
}
