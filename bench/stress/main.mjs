// npm run stress: docs/stress.md has the flags and the method.
import { cleanUp } from "../processes.mjs";
import { figure } from "../report.mjs";
import { Servers } from "../servers.mjs";
import { measure } from "./measure.mjs";
import { CASES, readOptions } from "./options.mjs";

const LIMITS = { timeGrowth: 12, memoryGrowth: 1.5, stallMs: 250 };
const WIDTHS = [17, 8, 9, 24, 20, 9, 9];

const printRow = (...cells) => console.log(cells.map((cell, at) => cell.padEnd(WIDTHS[at] ?? 0)).join(" "));
const growth = (small, large) => `${figure(small)} > ${figure(large)} (${figure(large / small)}x)`;

function faultsOf({ timeGrowth = LIMITS.timeGrowth }, small, large) {
  return [
    large.ms / small.ms > timeGrowth && `time grows over ${timeGrowth}x`,
    large.megabytes / small.megabytes > LIMITS.memoryGrowth && `memory grows over ${LIMITS.memoryGrowth}x`,
    Math.max(small.stallMs, large.stallMs) > LIMITS.stallMs && `a stall of over ${LIMITS.stallMs} ms`,
    ...small.missed,
    ...large.missed,
  ].filter(Boolean);
}

const flags = readOptions(process.argv.slice(2));
const servers = new Servers(flags["mysql-bin"]);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => cleanUp().then(() => process.exit(130)));
process.on("uncaughtException", (error) => (console.error(error), cleanUp().finally(() => process.exit(1))));

printRow("Case", "Engine", "Size", "Time, ms", "Memory, MB", "Stall, ms", "Late, ms", "Verdict");
try {
  for (const name of flags.chosen) {
    for (const engine of flags.engines) {
      const size = 10 * Math.ceil((CASES[name].size * flags.scale) / 10);
      const small = await measure(servers, engine, CASES[name], size / 10);
      const large = await measure(servers, engine, CASES[name], size);
      const faults = faultsOf(CASES[name], small, large);
      if (faults.length > 0) process.exitCode = 1;
      printRow(
        name,
        engine,
        figure(size),
        growth(small.ms, large.ms),
        growth(small.megabytes, large.megabytes),
        figure(Math.max(small.stallMs, large.stallMs)),
        figure(Math.max(small.lateMs, large.lateMs)),
        faults.length > 0 ? `MISSED: ${faults.join("; ")}` : "met",
      );
    }
  }
} finally {
  await cleanUp();
}
