import { besideBullmq } from "../beside-bullmq.mjs";
import { figure } from "../report.mjs";
import { drain } from "../workload.mjs";

const STEPS = 3;

export default function (bench) {
  const count = bench.scaled(5000);
  const title = `${figure(count)} three-step runs or flows at concurrency 100: runs a second`;
  return besideBullmq(bench, { name: "runs", title, least: { SQLite: 1.2, MariaDB: 0.7 } }, async (queue) => {
    await queue.startRuns(count, STEPS);
    const elapsed = await drain(queue, count * STEPS, { concurrency: 100 });
    const succeeded = (await queue.succeededRuns?.()) ?? count;
    if (succeeded !== count) throw new Error(`${queue.name} has ${succeeded} runs of ${count} as succeeded`);
    return (count / elapsed) * 1000;
  });
}
