import { startGatewayProcess, startWorkerProcess } from "../support/processes";

const RUN_EVENTS = "subscription ($after: String) { runUpdated(after: $after) { cursor runId state step stepState } }";

const STORY = ["QUEUED", "RUNNING", "SUCCEEDED"];
const statesOf = (events: any[], runId: string) =>
  events.filter((event) => event.runId === runId && event.stepState === null).map((event) => event.state);

test("a subscriber watches a schedule's runs, and after kill -9 resumes with nothing missed or repeated", async () => {
  const first = await startGatewayProcess();
  const worker = await startWorkerProcess(
    first,
    `{ jobs: { count: { run: () => ({ orders: 7 }) }, send: { run: ({ inputs }) => "Sent " + inputs.count.orders } } }`,
  );
  const start = await first.one("{ eventCursor }");
  const live = first.subscribe(RUN_EVENTS, { after: start });
  const steps = ["count", "send"].map((job) => ({ name: job, job }));
  const schedule = await first.one(
    `mutation ($input: ScheduleInput!) { createSchedule(app: "shop", name: "summary", input: $input) { id } }`,
    { input: { cron: "*/2 * * * * *", overlap: "ALLOW", steps } },
  );

  const before = await live.until((event) => event.state === "SUCCEEDED");
  expect(statesOf(before, before[0].runId)).toEqual(STORY);

  // The kill comes as the next run begins, with some of its events unread.
  const seen = new Set(before.map((event) => event.runId));
  before.push(...(await live.until((event) => !seen.has(event.runId))));
  expect(await first.program.kill("SIGKILL")).toMatchObject({ signal: "SIGKILL" });

  const second = await first.startAgain();
  const resumed = second.subscribe(RUN_EVENTS, { after: before.at(-1).cursor });
  const later = second.subscribe(RUN_EVENTS, { after: await second.one("{ eventCursor }") });
  await later.until((event) => event.state === "QUEUED");
  await second.one(`mutation ($id: ID!) { updateSchedule(id: $id, input: { enabled: false }) { id } }`, schedule);

  const readRuns = async () =>
    (await second.one("{ runs { nodes { id scheduledFor steps { task { output attemptCount } } } } }")).nodes;
  const count = (await readRuns()).length;
  const events = [...before];
  while (events.filter((event) => event.state === "SUCCEEDED" && !event.stepState).length < count) {
    events.push(await resumed.next());
  }

  expect(await second.subscribe(RUN_EVENTS, { after: start }).take(events.length)).toEqual(events);
  expect(new Set(events.map((event) => event.cursor)).size).toBe(events.length);
  const runs = (await readRuns()).reverse();
  expect(runs.length).toBeGreaterThanOrEqual(3);
  for (const [index, run] of runs.entries()) {
    expect(statesOf(events, run.id)).toEqual(STORY);
    expect(Date.parse(run.scheduledFor)).toBe(Date.parse(runs[0].scheduledFor) + index * 2000);
    expect(run.steps.map((step: any) => step.task)).toEqual([
      { output: { orders: 7 }, attemptCount: 1 },
      { output: "Sent 7", attemptCount: 1 },
    ]);
  }
  expect(await worker.kill("SIGTERM")).toEqual({ code: 0, signal: null });
});
