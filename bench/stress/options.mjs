import { parseArgs } from "node:util";
import * as definitions from "./cases/definitions.mjs";
import * as claims from "./cases/claims.mjs";
import * as reads from "./cases/reads.mjs";
import * as subscribers from "./cases/subscribers.mjs";

/**
 * A case has a `size`, and is also run at a tenth of it. `fill` stores its data through a gateway of its own. `run` then
 * has a fresh one, and returns how many milliseconds the work took. `timeGrowth` replaces the usual limit.
 */
export const CASES = { ...claims, ...definitions, ...reads, ...subscribers };

export const FLAGS = {
  only: { type: "string", default: Object.keys(CASES).join() },
  engines: { type: "string", default: "SQLite,MariaDB" },
  scale: { type: "string", default: "1" },
  "mysql-bin": { type: "string" },
};

function listIn(flag, given, known) {
  const chosen = given.split(",");
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag}: there is no "${unknown}". Choose from ${known.join(", ")}.`);
  return chosen;
}

export function readOptions(args) {
  const { values: flags } = parseArgs({ args, options: FLAGS });
  const engines = listIn("engines", flags.engines, ["SQLite", "MariaDB", "MySQL"]);
  if (engines.includes("MySQL") && !flags["mysql-bin"]) throw new Error("--engines: MySQL needs --mysql-bin.");
  if (!(Number(flags.scale) > 0)) throw new Error("--scale: must be above 0.");
  return { ...flags, engines, chosen: listIn("only", flags.only, Object.keys(CASES)), scale: Number(flags.scale) };
}
