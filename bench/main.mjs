// npm run bench: docs/performance.md has the flags and the method.
import { writeFileSync } from "node:fs";
import os from "node:os";
import { chartOf } from "./chart.mjs";
import { readOptions } from "./options.mjs";
import { cleanUp } from "./processes.mjs";
import { printResult } from "./report.mjs";
import { Servers } from "./servers.mjs";

const flags = readOptions(process.argv.slice(2));

// For the peers. Without it graphql-js makes slow checks that are meant for development. A gateway is not given it.
process.env.NODE_ENV = "production";

const bench = {
  servers: new Servers(flags["mysql-bin"]),
  rounds: Number(flags.rounds),
  scaled: (count) => Math.ceil(count * Number(flags.scale)),
};

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => cleanUp().then(() => process.exit(130)));
process.on("uncaughtException", (error) => (console.error(error), cleanUp().finally(() => process.exit(1))));
const memory = Math.round(os.totalmem() / 2 ** 30);
console.log(`${os.availableParallelism()} cores (${os.cpus()[0].model}), ${memory} GB, Node ${process.version}`);
console.log(`Medians of ${bench.rounds} interleaved rounds, with the lowest and highest. Scale ${flags.scale}.`);
try {
  for (const name of flags.chosen) {
    const result = await (await import(`./scenarios/${name}.mjs`)).default(bench);
    if (!printResult(result)) process.exitCode = 1;
    if (name === "drain" && flags.chart) writeFileSync(flags.chart, chartOf(result.tables.slice(0, 2)));
    await cleanUp();
    bench.servers.forget();
  }
} finally {
  await cleanUp();
}
