import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { temporaryFolder } from "../../processes.mjs";
import { COMMAND, KEY } from "../../systems/tickgate.mjs";
import { timed } from "../../workload.mjs";
import { check, text, times, until } from "../api.mjs";

const HOUR = 3_600_000;
const STEPS = 50;

export const catchUp = {
  size: 720,
  fill: (api) => api.apply({ jobs: [{ name: "step" }] }),
  run(api, hours) {
    const input = {
      cron: "0 * * * *",
      startsAt: new Date(Date.now() - hours * HOUR),
      misfire: "RUN_ALL",
      overlap: "ALLOW",
      execution: "CONCURRENT",
      params: text(20),
      steps: times(STEPS, (n) => ({ name: `step-${n}`, job: "step" })),
    };
    return timed(async () => {
      await api.apply({ schedules: [{ name: "hourly", input }] });
      await until(async () => (await api.job("step", "taskCounts { pending }")).taskCounts.pending >= hours * STEPS);
    });
  },
};

export const firstConsumer = {
  size: 200_000,
  // It can be done only once on a database, and a tenth of it is too quick to time once.
  rounds: 5,
  fill: (api, size) => api.publish(size, 1),
  run: (api, size) =>
    timed(async () => {
      await api.apply({ jobs: [{ name: "first", input: { mode: "MESSAGE", topic: "topic" } }] });
      await until(async () => (await api.job("first", "messageCount")).messageCount === size);
    }),
};

async function tickgate({ url }, ...args) {
  const env = { ...process.env, TICKGATE_URL: url, TICKGATE_KEY: KEY };
  return (await promisify(execFile)(process.execPath, [COMMAND, ...args], { env, maxBuffer: Infinity })).stdout;
}

export const largeApp = {
  size: 5000,
  run(api, size) {
    const input = (n) => ({ cron: `${n % 60} 3 29 2 *`, params: { n }, steps: [{ name: "only", job: "work" }] });
    const schedules = times(size, (n) => ({ name: `schedule-${n}`, input: input(n) }));
    const file = path.join(temporaryFolder().folder, "tickgate.yaml");
    return timed(async () => {
      await api.apply({ jobs: [{ name: "work" }], schedules });
      const exported = await tickgate(api, "export", "--app", "stress");
      writeFileSync(file, exported.replace("app: stress", "app: copy"));
      await tickgate(api, "apply", file);
      check(
        "schedules",
        (await api.one(`{ app(name: "copy") { schedules { totalCount } } }`)).schedules.totalCount,
        size,
      );
    });
  },
};
