import { atMost, Table } from "../report.mjs";
import * as tickgate from "../systems/tickgate.mjs";
import { hireWorkers, untilFinished } from "../workload.mjs";

const [SHORT, LONG] = [50, 500];

/** The mean time from one step's handler to the next one's, in runs that are made one after another. */
async function stepMs(queue, workers, runs, length) {
  let elapsed = 0;
  for (let run = 0; run < runs; run++) {
    const before = await queue.finished();
    await queue.startRuns(1, length);
    await workers.untilHandled(length);
    await untilFinished(queue, before + length);
    const times = await workers.takeExactly(length);
    elapsed += times.get(length - 1) - times.get(0);
  }
  return elapsed / runs / (length - 1);
}

export default async function ({ servers, rounds, scaled }) {
  const table = new Table("One step of a chain that runs alone, by the chain's length: ms");
  const targets = [];
  for (const engine of ["SQLite", "MariaDB"]) {
    const queue = await tickgate.open(servers, engine);
    const workers = await hireWorkers(queue, { concurrency: 10 });
    await workers.start();
    const nameOf = (length) => `${queue.name}, ${length} steps`;
    // Round 0 warms up.
    for (let round = 0; round <= rounds; round++) {
      for (const length of [SHORT, LONG]) {
        const ms = await stepMs(queue, workers, scaled(1000 / length), length);
        if (round > 0) table.add(nameOf(length), ms);
      }
    }
    targets.push(atMost(1.3, `${engine}, ${LONG} steps over ${SHORT}`, table.ratio(nameOf(LONG), nameOf(SHORT))));
    await workers.stop();
    await queue.close();
  }
  return { tables: [table], targets };
}
