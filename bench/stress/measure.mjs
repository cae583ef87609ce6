import { readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { createClient } from "../../dist/worker/index.js";
import { peakMegabytes, startModule, temporaryFolder } from "../processes.mjs";
import { createDatabase, KEY, startGateway } from "../systems/tickgate.mjs";
import { Api } from "./api.mjs";

const NODE_FLAGS = ["--max-old-space-size=256", "--import", fileURLToPath(new URL("stalls.mjs", import.meta.url))];

async function withGateway(database, work) {
  const { folder, remove } = temporaryFolder();
  const stallFile = path.join(folder, "stall");
  const gateway = await startGateway(database.url, NODE_FLAGS, { ...process.env, STALL_FILE: stallFile });
  const client = createClient({ url: gateway.url, key: KEY, timeoutSeconds: 300 });
  try {
    const result = await work(new Api(gateway, client, database));
    const megabytes = peakMegabytes(gateway);
    await gateway.stop();
    return { ...result, megabytes, stallMs: Number(readFileSync(stallFile, "utf8")) };
  } finally {
    await client.close();
    await gateway.stop();
    await remove();
  }
}

/** Runs one case at one size, on a database of its own. */
async function measureOnce(servers, engine, { fill, run }, size) {
  const database = await createDatabase(servers, engine);
  try {
    await withGateway(database, async (api) => {
      await api.request(`mutation { createApp(name: "stress") { id } }`);
      await fill?.(api, size);
    });
    return await withGateway(database, async (api) => {
      const bystanders = await startModule("stress/bystanders.mjs", { url: api.url, key: KEY });
      const ms = await run(api, size);
      const seen = await bystanders.ask("seen");
      await bystanders.stop();
      return { ms, ...seen };
    });
  } finally {
    await database.drop();
  }
}

/** The median time of a case's rounds, and the worst of the rest. */
export async function measure(servers, engine, { rounds = 1, ...work }, size) {
  const all = [];
  while (all.length < rounds) all.push(await measureOnce(servers, engine, work, size));
  const worst = (field) => Math.max(...all.map((round) => round[field]));
  return {
    ms: all.map((round) => round.ms).sort((a, b) => a - b)[rounds >> 1],
    megabytes: worst("megabytes"),
    stallMs: worst("stallMs"),
    lateMs: worst("lateMs"),
    missed: all.flatMap((round) => round.missed),
  };
}
