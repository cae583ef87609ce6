import { Tail } from "../../src/events/tail";
import { Pipeline } from "../../src/graphql/execution/pipeline";
import { afterTest, eventually, startGateway, type TestGateway } from "../support/gateway";
import { trafficOf } from "../support/traffic";
import { RawSocket } from "../support/transports";

const TASKS = `subscription ($filter: TaskEventFilter, $after: String) {
  taskUpdated(filter: $filter, after: $after) { cursor taskId state previousState task { app { name } job { name } run { id } } } }`;
const subscribed = (api: TestGateway, count: number) =>
  eventually(async () => (await api.metric("tickgate_subscribers")) === count);

/** Every way to pick one value from each list. */
const combinations = (options: Record<string, unknown[]>): any[] =>
  Object.entries(options).reduce(
    (made, [field, values]) => made.flatMap((one) => values.map((value) => ({ ...one, [field]: value }))),
    [{}],
  );

test("events wake no subscriber that they cannot match", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  await api.createApp("other");
  const filters = [
    { app: "other" },
    { job: "rare" },
    { app: "other", job: "mail" },
    { taskId: "task_999999" },
    { runId: "run_999999" },
    { job: "mail", enteredStates: ["FAILED"] },
  ];
  const socket = await RawSocket.open(api);
  filters.forEach((filter, id) => socket.start(id, TASKS, { filter }));
  socket.start("runs", "subscription { runUpdated { runId } }");
  (await RawSocket.open(await api.withKey("VIEWER", ["other"]))).start(1, TASKS);
  socket.start("all", TASKS);
  await subscribed(api, filters.length + 3);

  const looks = jest.spyOn(Tail.prototype, "batchesAfter");
  afterTest(() => looks.mockRestore());
  await api.enqueue("mail");
  expect(await socket.next()).toMatchObject({ id: "all" });
  expect(looks).toHaveBeenCalledTimes(1);
});

test("a sleeping subscriber gets just what filtering the whole log gives, for every kind of filter and key", async () => {
  const api = await startGateway();
  const after = await api.cursor();
  const filters = combinations({
    app: [null, "shop", "later"],
    job: [null, "mail"],
    subject: [{}, { taskId: "task_2" }, { runId: "run_1" }],
    which: [{}, { states: ["RUNNING"] }, { enteredStates: ["FAILED", "SUCCEEDED"] }],
  }).map(({ subject, which, ...names }) => ({ ...names, ...subject, ...which }));
  const scopes = [null, ["later"]];
  const sockets = await Promise.all(scopes.map(async (apps) => RawSocket.open(await api.withKey("VIEWER", apps))));
  for (const socket of sockets) filters.forEach((filter, id) => socket.start(id, TASKS, { filter }));
  await subscribed(api, 2 * filters.length);

  const story = [
    () => api.createJob("mail", { maxRetries: 0 }),
    () => api.createJob("step"),
    () => api.enqueue("mail", 2),
    () => api.createApp("later"),
    () => api.createJob("mail", {}, "later"),
    () => api.enqueue("mail", 1, "later"),
    async () => api.trigger(await api.createSchedule("s", { steps: [{ name: "a", job: "step" }] })),
    async () => api.fail(await api.claim("mail")),
    async () => api.report(await api.claim("step")),
    async () => api.report(await api.claim("mail", { workerId: await api.connect("w", { app: "later" }) })),
  ];
  for (const step of story) await step().then(() => api.cursor());
  const log = await api.subscribe(TASKS, { after }).take(12);

  const passes = (filter: any, { taskId, state, previousState, task }: any) =>
    (!filter.app || filter.app === task.app.name) &&
    (!filter.job || filter.job === task.job.name) &&
    (!filter.taskId || filter.taskId === taskId) &&
    (!filter.runId || filter.runId === task.run?.id) &&
    (!filter.states || filter.states.includes(state) || filter.states.includes(previousState)) &&
    (!filter.enteredStates || filter.enteredStates.includes(state));
  for (const [at, socket] of sockets.entries()) {
    const visible = log.filter((event) => scopes[at]?.includes(event.task.app.name) ?? true);
    const expected = filters.map((filter) => visible.filter((event) => passes(filter, event)).map((e) => e.cursor));
    const got: string[][] = filters.map(() => []);
    for (let left = expected.flat().length; left > 0; left--) {
      const { id, payload } = await socket.next();
      got[id].push(payload.data.taskUpdated.cursor);
    }
    expect(got).toEqual(expected);
  }
});

test("subscriptions that all arrive at once begin over many turns of the event loop, in order, and end with their socket", async () => {
  const api = await startGateway();
  const sockets = await Promise.all(Array.from({ length: 10 }, () => RawSocket.open(api)));
  const { answer } = Pipeline.prototype;
  let [inTurn, most] = [0, 0];
  const spy = jest.spyOn(Pipeline.prototype, "answer").mockImplementation(function (...args) {
    if (inTurn++ === 0) setImmediate(() => (inTurn = 0));
    most = Math.max(most, inTurn);
    return answer.apply(this, args);
  });
  afterTest(() => spy.mockRestore());

  for (const socket of sockets) {
    for (let id = 0; id < 100; id++) {
      socket.start(id, TASKS);
      socket.send({ id: String(id), type: "complete" });
      socket.start(id, TASKS);
    }
  }
  await eventually(() => spy.mock.calls.length >= 2000);
  await subscribed(api, 1000);
  expect(most).toBeLessThan(220);

  for (const { socket } of sockets) socket.close();
  await subscribed(api, 0);
});

test("a subscription that resumes far back reads the log over many turns of the event loop", async () => {
  const first = await startGateway();
  await first.createJob("rare");
  await first.gateway.close();
  const [{ last }] = await first.database.query("SELECT last_event AS last FROM event_counter");
  const body = JSON.stringify([{ type: "topic", appId: 1, ids: [1] }]);
  const rows = Array.from({ length: 20_000 }, (_, n) => `(${last + n + 1}, 1, ${first.clock.now()}, 1, '${body}')`);
  await first.database.query(
    `INSERT INTO event_batches (last_event, size, at, gateway_id, body) VALUES ${rows.join()}`,
  );
  await first.database.query(`UPDATE event_counter SET last_event = ${last + rows.length}`);
  const api = await first.another();
  const [id] = await api.enqueue("rare");

  const { result, turns, rowsRead } = await trafficOf(api, () =>
    api.subscribe(TASKS, { after: `event_${last}` }).next(),
  );
  expect(result.taskId).toBe(id);
  expect(rowsRead).toBeGreaterThan(20_000);
  expect(Math.max(...turns.map((turn) => turn.statements))).toBeLessThan(30);
});
