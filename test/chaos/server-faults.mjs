import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { untilTrue } from "./waiting.mjs";

/** Whether some gateway comes to give this reason for not being ready. */
function refusedFor(cluster, reason) {
  const says = async ({ greeting }) => {
    const response = await fetch(new URL("/readyz", greeting[1]), { signal: AbortSignal.timeout(3000) });
    return reason.test(await response.text());
  };
  return untilTrue(async () => (await Promise.allSettled(cluster.gateways.map(says))).some(({ value }) => value));
}

export async function crashDatabase(cluster, random) {
  await cluster.killDatabase();
  await sleep(random.between(0, 1000));
  await cluster.startDatabase();
  return true;
}

/** As a backup does, for longer than a lease. */
export async function lockDatabase(cluster, random) {
  const connection = await createConnection(cluster.engine.server.url);
  await connection.query("FLUSH TABLES WITH READ LOCK");
  const [noticed] = await Promise.all([refusedFor(cluster, /locked/), sleep(random.between(4000, 7000))]);
  await connection.end();
  return noticed;
}

/** The proxy sends new connections to the new primary, and leaves the open ones with the old. */
export async function switchOver(cluster, random) {
  const { pair } = cluster.engine;
  await pair.demote();
  const [noticed] = await Promise.all([refusedFor(cluster, /read-only/), sleep(random.between(0, 4000))]);
  await pair.promote();
  return noticed;
}
