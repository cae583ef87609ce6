import { apply } from "../../src/cli/file/apply";
import { exportApp } from "../../src/cli/file/export";
import { readFile } from "../../src/cli/file/format/read";
import { at, DAY, HOUR, MINUTE, startGateway, type TestGateway } from "../support/gateway";
import { runsOf, step } from "../support/runs";
import { writeFile } from "../support/tickgate-file";

const PREVIEW = `query ($cron: String!, $cronDialect: CronDialect) {
  previewCron(cron: $cron, cronDialect: $cronDialect, count: 1) { times } }`;

const accessTo = ({ url, key }: TestGateway) => ({ url: [url], key: key! });
const applyText = (gateway: TestGateway, text: string) =>
  apply(readFile(writeFile(text), "apply", {}), accessTo(gateway), {});

/** The first slots that the job "tick" and a schedule have fired for. */
async function firstSlots(gateway: TestGateway, schedule: string) {
  const [lease] = await gateway.claim("tick");
  return [lease.task.dataTime, (await runsOf(gateway, schedule))[0].scheduledFor];
}

it.each([
  ["SPRING", "0 0 0 1-7 * WED", 36 * HOUR],
  ["ANTJOB", "0 0 15 * *", 3 * HOUR],
])("fires %s's %j from a tickgate.yaml, and exports it with its dialect", async (cronDialect, cron, due) => {
  const gateway = await startGateway();
  const timing = { cron, cronDialect, misfire: "RUN_ALL" };
  const file = {
    app: "shop",
    jobs: { work: {}, tick: { mode: "TIME", ...timing } },
    schedules: { main: { ...timing, steps: [step("x")] } },
  };
  await applyText(gateway, JSON.stringify(file));
  expect(await gateway.one(PREVIEW, timing)).toEqual({ times: [at(due)] });
  await gateway.clock.advance(2 * DAY);
  expect(await firstSlots(gateway, "schedule_1")).toEqual([at(due), at(due)]);

  const exported = await exportApp(accessTo(gateway));
  expect(exported.split(`cronDialect: ${cronDialect}`)).toHaveLength(3);
  expect(await applyText(gateway, exported)).toContain("Nothing changed");
});

describe.each([
  { cron: "0 2 * * ? *", cronDialect: null, due: 2 * MINUTE, period: HOUR, cause: "is ambiguous" },
  { cron: "0 0 0 1-7 * FRI", cronDialect: "QUARTZ", due: 12 * HOUR, period: DAY, cause: "needs ?" },
  { cron: "0 14 * * 2", cronDialect: "QUARTZ", due: 2 * HOUR, period: 7 * DAY, cause: "QUARTZ takes 6" },
])("$cron in dialect $cronDialect", ({ cron, cronDialect, due, period, cause }) => {
  it("is refused wherever it is new", async () => {
    const gateway = await startGateway();
    const job = await gateway.createJob("work", { mode: "TIME", cron: "@daily" });
    const timing = { cron, cronDialect };
    await expect(gateway.one(PREVIEW, timing)).rejects.toThrow(cause);
    await expect(gateway.update(job, timing)).rejects.toThrow(cause);
    await expect(gateway.createJob("tick", { mode: "TIME", ...timing })).rejects.toThrow(cause);
    await expect(gateway.createSchedule("main", { ...timing, steps: [step("x")] })).rejects.toThrow(cause);
    const jobs = [{ name: "tick", input: { mode: "TIME", ...timing } }];
    await expect(gateway.connect("box", { jobs })).rejects.toThrow(cause);
  });

  it("goes on firing where it is stored, and can be edited around and applied again", async () => {
    const gateway = await startGateway();
    await gateway.createJob("work");
    const first = { cron: `${new Date(at(due)).getUTCMinutes()} ${new Date(at(due)).getUTCHours()} * * *` };
    const job = await gateway.createJob("tick", { mode: "TIME", ...first, misfire: "RUN_ALL" });
    const schedule = await gateway.createSchedule("main", { ...first, misfire: "RUN_ALL", steps: [step("x")] });
    for (const table of ["jobs", "schedules"]) {
      const update = `UPDATE ${table} SET cron = ?, cron_dialect = ? WHERE cron IS NOT NULL`;
      await gateway.database.query(update, [cron, cronDialect]);
    }

    for (const id of [job, schedule]) await gateway.update(id, { cron, cronDialect, description: "Before" });
    await gateway.connect("box", { jobs: [{ name: "tick", input: { mode: "TIME", cron, cronDialect } }] });
    const exported = await exportApp(accessTo(gateway));
    expect(await applyText(gateway, exported)).toContain("Nothing changed");
    await applyText(gateway, exported.replaceAll("Before", "After"));
    for (const id of [job, schedule]) {
      expect(await gateway.read(id, "cron description")).toEqual({ cron, description: "After" });
    }

    await gateway.clock.advance(due);
    expect(await firstSlots(gateway, schedule)).toEqual([at(due), at(due)]);
    expect(await gateway.read(job, "nextDataTime")).toEqual({ nextDataTime: at(due + period) });
  });
});
