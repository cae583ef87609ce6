import { atLeast, Table } from "./report.mjs";
import * as bullmq from "./systems/bullmq.mjs";
import * as tickgate from "./systems/tickgate.mjs";

/** Measures a rate on both engines and on BullMQ, each round on an empty database. `least` has each engine's target. */
export async function besideBullmq({ servers, rounds }, { name, title, least }, rateOf) {
  const rates = new Table(title);
  const contenders = [
    () => tickgate.open(servers, "SQLite"),
    () => bullmq.open(servers),
    () => tickgate.open(servers, "MariaDB"),
  ];
  for (let round = 0; round < rounds; round++) {
    for (const open of contenders) {
      const queue = await open();
      rates.add(queue.name, await rateOf(queue));
      await queue.close();
    }
  }
  const targets = Object.entries(least).map(([engine, bound]) =>
    atLeast(bound, `${name}, ${engine} over BullMQ`, rates.ratio(`Tickgate, ${engine}`, "BullMQ")),
  );
  return { tables: [rates], targets };
}
