// The leader of the harness's process group. It exits with 0 for a pass, 1 for a violation, and 2 for no verdict.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { judge } from "./checks/judge.mjs";
import { printSeed, printTotals } from "./report.mjs";

const options = JSON.parse(process.argv[2]);

function finish(code, error) {
  if (error) console.error(error);
  process.stdout.write("", () => process.exit(code));
}

// main.mjs was killed outright, and cannot clean up.
function abandon() {
  try {
    rmSync(options.folder, { recursive: true, force: true, maxRetries: 10 });
  } finally {
    process.kill(-process.pid, "SIGKILL");
  }
}
process.on("disconnect", abandon);
if (!process.connected) abandon();
process.stdout.on("error", abandon);
process.on("uncaughtException", (error) => finish(2, error));

async function* runSeeds() {
  const { openEngine } = await import("./cluster/engines.mjs");
  const { runSeed } = await import("./seed.mjs");
  const engine = await openEngine(options);
  console.log(`Chaos on ${engine.description}`);
  for (let seed = options.firstSeed; seed < options.firstSeed + options.seeds; seed++) {
    const evidence = await runSeed(seed, engine, options);
    if (options.save) {
      mkdirSync(options.save, { recursive: true });
      writeFileSync(path.join(options.save, `seed-${seed}.json`), JSON.stringify(evidence));
    }
    yield evidence;
  }
  await engine.close();
}

function* readSeeds() {
  for (const file of options.check) yield JSON.parse(readFileSync(file, "utf8"));
}

const verdicts = [];
for await (const evidence of options.check ? readSeeds() : runSeeds()) {
  verdicts.push(judge(evidence));
  printSeed(verdicts.at(-1));
}
finish(printTotals(verdicts));
