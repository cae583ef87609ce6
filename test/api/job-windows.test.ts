import fc from "fast-check";
import { at, DAY, HOUR, MINUTE, START, startGateway, type TestGateway } from "../support/gateway";

const minuteOf = (time: string) => (Date.parse(time) - Date.parse(START)) / MINUTE;
const hourly = (more = {}) => ({ mode: "DATA", stepSeconds: 3600, startsAt: at(-3 * HOUR), ...more });

/** Each window as its bounds in minutes from START, and its task's state. */
async function windows(gateway: TestGateway, job: string, count: number, before?: number) {
  const args = `count: ${count}, before: ${before === undefined ? null : `"${at(before * MINUTE)}"`}`;
  const { windows } = await gateway.read(job, `windows(${args}) { start end task { state } }`);
  return windows.map(({ start, end, task }: any) => [minuteOf(start), minuteOf(end), task?.state ?? null]);
}

async function call(gateway: TestGateway, mutation: string) {
  await gateway.one(`mutation { ${mutation} { id } }`);
  await gateway.clock.settle();
}
const move = (gateway: TestGateway, job: string, to: number) =>
  call(gateway, `moveJobCursor(id: "${job}", to: "${at(to * MINUTE)}")`);
const backfill = (gateway: TestGateway, job: string, from: number, to: number) =>
  call(gateway, `backfillJob(id: "${job}", from: "${at(from * MINUTE)}", to: "${at(to * MINUTE)}")`);

it("ends with the short window of a job that ends inside one, also once retention has deleted the tasks", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob(
    "load",
    hourly({ endsAt: at(-40 * MINUTE), maxConcurrency: 3, retentionDays: 1 }),
  );
  await gateway.report(await gateway.claim("load"));
  expect(await windows(gateway, job, 4)).toEqual([
    [-240, -180, null],
    [-180, -120, "SUCCEEDED"],
    [-120, -60, "SUCCEEDED"],
    [-60, -40, "SUCCEEDED"],
  ]);
  await gateway.clock.advance(2 * DAY);
  expect(await windows(gateway, job, 2)).toEqual([
    [-120, -60, null],
    [-60, -40, null],
  ]);
});

it.each([
  ["a shorter step", { stepSeconds: 60 }, 1],
  ["a longer step", { stepSeconds: 7200 }, 120],
  ["a cron", { stepSeconds: null, cron: "25 * * * *" }, 25],
])("keeps the earlier windows as they were cut after an edit to %s", async (_, edit, end) => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly());
  await gateway.update(job, edit);
  await gateway.clock.advance(end * MINUTE);
  const all = [
    [-180, -120, "PENDING"],
    [-120, -60, "PENDING"],
    [-60, 0, "PENDING"],
    [0, end, "PENDING"],
  ];
  expect(await windows(gateway, job, 4)).toEqual(all);
  expect(await windows(gateway, job, 2, -30)).toEqual(all.slice(0, 2));
});

it("begins with the short window of a cron job that starts between two times", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", { mode: "DATA", cron: "@hourly", startsAt: at(-20 * MINUTE) });
  expect(await windows(gateway, job, 2)).toEqual([
    [-60, -20, null],
    [-20, 0, "PENDING"],
  ]);
});

it("shows no task for the time that a move of the cursor skipped", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly());
  await move(gateway, job, 90);
  await gateway.clock.advance(150 * MINUTE);
  expect(await windows(gateway, job, 4)).toEqual([
    [-60, 0, "PENDING"],
    [0, 30, null],
    [30, 90, null],
    [90, 150, "PENDING"],
  ]);
});

it("shows the new windows of time that was cut again, and the old one that the cursor was moved into", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly({ maxConcurrency: 3 }));
  await gateway.report(await gateway.claim("load"));
  await gateway.update(job, { stepSeconds: 45 * 60 });
  await move(gateway, job, -90);
  expect(await windows(gateway, job, 4)).toEqual([
    [-180, -120, "SUCCEEDED"],
    [-120, -60, "SUCCEEDED"],
    [-90, -45, "PENDING"],
    [-45, 0, "PENDING"],
  ]);
});

it("finds long windows behind a backfill's newer tasks, and shows the backfill's own bounds", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly());
  await gateway.update(job, { stepSeconds: 600 });
  await backfill(gateway, job, -295, -180);
  expect(await windows(gateway, job, 5)).toEqual([
    [-195, -185, "PENDING"],
    [-185, -180, "PENDING"],
    [-180, -120, "PENDING"],
    [-120, -60, "PENDING"],
    [-60, 0, "PENDING"],
  ]);
});

it("costs as many statements for 500 windows as for 5", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly({ startsAt: at(-500 * HOUR) }));
  await gateway.update(job, { stepSeconds: 1, enabled: false });
  const [few] = await gateway.counted(() => windows(gateway, job, 5));
  const [many, all] = await gateway.counted(() => windows(gateway, job, 500));
  expect([many, all[0]]).toEqual([few, [-500 * 60, -499 * 60, "PENDING"]]);
});

it("lists just the windows of its tasks, page by page, after any edits of its timetable and its end", async () => {
  const gateway = await startGateway();
  const job = await gateway.createJob("load", hourly());
  const timing = fc.oneof(
    fc.integer({ min: 5, max: 200 }).map((minutes) => ({ cron: null, stepSeconds: minutes * 60 })),
    fc.constantFrom("*/25 * * * *", "7 */2 * * *").map((cron) => ({ cron, stepSeconds: null })),
  );
  const edits = fc.sample(fc.tuple(timing, fc.integer({ min: 1, max: 200 }), fc.boolean()), { seed: 3, numRuns: 12 });
  let now = 0;
  for (const [edit, minutes, ends] of edits) {
    await gateway.update(job, { ...edit, endsAt: ends ? at((now + minutes) * MINUTE) : null });
    await gateway.clock.advance(minutes * MINUTE);
    now += minutes;
  }
  const { nodes } = (await gateway.read(job, "tasks(first: 1000) { nodes { dataTime dataEnd } }")).tasks;
  const cut = nodes.reverse().map((task: any) => [minuteOf(task.dataTime), minuteOf(task.dataEnd), "PENDING"]);
  const listed: any[] = [];
  while (listed.length < cut.length) {
    listed.unshift(...(await windows(gateway, job, Math.min(4, cut.length - listed.length), listed[0]?.[0])));
  }
  expect(cut.length).toBeGreaterThan(12);
  expect(listed).toEqual(cut);
});
