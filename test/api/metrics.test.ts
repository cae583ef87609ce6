import { at, eventually, HOUR, MINUTE, SECOND, startGateway, type TestGateway } from "../support/gateway";
import { trafficOf } from "../support/traffic";
import { get, sendOver } from "../support/transports";

/** Every line of /metrics, by its series without the common prefix. */
async function scrape(gateway: TestGateway): Promise<Record<string, number>> {
  const text = await (await get(gateway, "/metrics")).text();
  return Object.fromEntries([...text.matchAll(/^tickgate_(.+) (\S+)$/gm)].map(([, name, value]) => [name, +value!]));
}

const of = (job: string) => `{app="shop",job="${job}",job_name="${job}"}`;

test("the metrics need a key that covers every app", async () => {
  const gateway = await startGateway();
  const callers = [gateway.as(null), await gateway.withKey("OPERATOR", ["shop"]), await gateway.withKey("VIEWER")];
  const responses = await Promise.all(callers.map((caller) => get(caller, "/metrics")));
  expect(responses.map((response) => response.status)).toEqual([401, 403, 200]);
  expect(responses[2]!.headers.get("content-type")).toMatch(/^text\/plain; version=0.0.4/);
});

test("tasks are counted by outcome, once each, from zero", async () => {
  const gateway = await startGateway();
  const outcomes = async () => {
    const series = await scrape(gateway);
    return ["SUCCEEDED", "FAILED", "RETRIED", "CANCELLED", "EXPIRED"].map(
      (outcome) => series[`tasks_total{outcome="${outcome}"}`],
    );
  };
  expect(await outcomes()).toEqual([0, 0, 0, 0, 0]);
  await gateway.createJob("mail", { deadline: at(10 * SECOND) });
  const ids = await gateway.enqueue("mail", 12);
  await gateway.enqueue("mail", [{ runAt: at(SECOND) }]);
  const leases = await gateway.claim("mail", { limit: 10 });
  await gateway.heartbeat([{ token: leases[0].token, progress: 0.5 }]);
  await gateway.report(leases.slice(0, 5));
  await gateway.report(leases.slice(0, 5));
  await gateway.fail(leases.slice(5, 7), { retryable: false });
  await gateway.fail(leases.slice(7));
  await gateway.one("mutation ($ids: [ID!]) { cancelTasks(ids: $ids) { count } }", { ids: ids.slice(11) });
  await gateway.clock.advance(20 * SECOND, { step: 5 * SECOND });
  expect(await outcomes()).toEqual([5, 2, 3, 1, 5]);
});

test("a job's backlog, its age and its running tasks are reported until the job is deleted", async () => {
  const gateway = await startGateway();
  const id = await gateway.createJob("mail");
  await gateway.createJob("pack", { mode: "MESSAGE", topic: "orders" });
  await gateway.createJob("later");
  await gateway.enqueue("later", [{ runAt: at(HOUR) }]);
  await gateway.enqueue("mail", 5);
  await gateway.claim("mail", { limit: 2 });
  await gateway.clock.advance(5 * SECOND);
  await gateway.publish(Array(4).fill({ topic: "orders", payload: 1 }));
  await gateway.clock.advance(7 * SECOND);
  expect(await scrape(gateway)).toMatchObject({
    [`backlog_tasks${of("mail")}`]: 3,
    [`running_tasks${of("mail")}`]: 2,
    [`backlog_messages${of("mail")}`]: 0,
    [`backlog_age_seconds${of("mail")}`]: 12,
    [`backlog_messages${of("pack")}`]: 4,
    [`backlog_age_seconds${of("pack")}`]: 7,
    [`backlog_tasks${of("later")}`]: 1,
    [`backlog_age_seconds${of("later")}`]: 0,
  });
  await gateway.act("deleteJob", id, "");
  expect(Object.keys(await scrape(gateway)).filter((series) => series.includes("mail"))).toEqual([]);
});

test("the gauges of many jobs are read over several turns, and each is listed once under one heading", async () => {
  const gateway = await startGateway();
  const names = Array.from({ length: 2500 }, (_, n) => `job-${n}`);
  const apply = `mutation ($input: DefinitionsInput!) { applyDefinitions(app: "shop", input: $input) { __typename } }`;
  await gateway.one(apply, { input: { jobs: names.map((name) => ({ name })) } });
  await gateway.enqueue("job-2499", 3);

  const {
    result: text,
    turns,
    statements,
  } = await trafficOf(gateway, async () => (await get(gateway, "/metrics")).text());

  expect(text.split("\n\n").filter((block) => block.includes("tickgate_backlog_tasks"))).toEqual([
    [
      "# HELP tickgate_backlog_tasks Pending tasks, delayed ones included",
      "# TYPE tickgate_backlog_tasks gauge",
      ...names.map((name) => `tickgate_backlog_tasks${of(name)} ${name === "job-2499" ? 3 : 0}`),
    ].join("\n"),
  ]);
  expect(statements.filter((statement) => statement.includes("AS app, name AS job")).length).toBeGreaterThanOrEqual(5);
  expect(turns.length).toBeGreaterThan(1);
});

test("the watermark's lag shrinks as windows succeed, and only DATA jobs have one", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  await gateway.createJob("sum", { mode: "DATA", stepSeconds: 60, startsAt: at(-3 * MINUTE) });
  const lags = async () => Object.entries(await scrape(gateway)).filter(([name]) => name.startsWith("watermark"));
  expect(await lags()).toEqual([[`watermark_lag_seconds${of("sum")}`, 180]]);
  await gateway.report(await gateway.claim("sum"));
  expect(await lags()).toEqual([[`watermark_lag_seconds${of("sum")}`, 120]]);
});

test("a schedule's lateness is the time from its slot to its run", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  await gateway.createSchedule("minutely", {
    cron: "* * * * *",
    overlap: "ALLOW",
    steps: [{ name: "a", job: "mail" }],
  });
  await gateway.clock.advance(MINUTE);
  await gateway.clock.advance(MINUTE + 8 * SECOND);
  expect(await scrape(gateway)).toMatchObject({
    schedule_lateness_seconds_count: 2,
    schedule_lateness_seconds_sum: 8,
    'schedule_lateness_seconds_bucket{le="5"}': 1,
    'schedule_lateness_seconds_bucket{le="15"}': 2,
  });
});

test("subscribers and waiting claims are counted while they last, and each batch of events has its lag", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  const claim = gateway.claim("mail", { waitSeconds: 30 });
  await eventually(async () => (await scrape(gateway)).waiting_claims === 1);
  const stream = gateway.subscribe(`subscription { taskUpdated(after: "${await gateway.cursor()}") { state } }`);
  await eventually(async () => (await scrape(gateway)).subscribers === 1);
  const before = await scrape(gateway);
  // The heartbeat waits for the claim's first look, so the enqueue also leases its task: that is one batch.
  await gateway.heartbeat();
  await gateway.enqueue("mail");
  await gateway.report(await claim);
  await stream.take(3);
  expect(await scrape(gateway)).toMatchObject({
    waiting_claims: 0,
    event_lag_seconds_count: before.event_lag_seconds_count! + 2,
    event_lag_seconds_sum: 0,
  });

  // Three seconds pass between the writing of the next event and its reading.
  const [now, from] = [gateway.clock.now(), gateway.statements.length];
  const written = () => gateway.statements.slice(from).some((text) => text.includes("INTO event_batches"));
  jest.spyOn(gateway.clock, "now").mockImplementation(() => now + (written() ? 3 * SECOND : 0));
  await gateway.enqueue("mail");
  await stream.next();
  expect((await scrape(gateway)).event_lag_seconds_sum).toBe(3);
  await stream.close();
  await eventually(async () => (await scrape(gateway)).subscribers === 0);
});

test("calls are timed by transport, and the database by kind", async () => {
  const gateway = await startGateway();
  await gateway.createJob("mail");
  await sendOver("WebSocket", gateway, "{ __typename }");
  const before = await scrape(gateway);
  const began = performance.now();
  await gateway.enqueue("mail");
  await sendOver("SSE", gateway, "{ __typename }");
  await sendOver("WebSocket", gateway, "{ tasks { totalCount } }");
  const after = await scrape(gateway);
  const seconds = (performance.now() - began) / SECOND;
  const grown = (series: string) => after[series]! - before[series]!;

  expect(grown('graphql_seconds_count{transport="http"}')).toBe(2);
  expect(grown('graphql_seconds_count{transport="websocket"}')).toBe(1);
  for (const series of ['graphql_seconds_sum{transport="http"}', 'database_seconds_sum{kind="transaction"}']) {
    expect(grown(series)).toBeGreaterThan(0);
    expect(grown(series)).toBeLessThan(2 * seconds);
  }
  for (const kind of ["read", "transaction"])
    expect(grown(`database_seconds_count{kind="${kind}"}`)).toBeGreaterThan(0);
});

test("the memory reported is the process's", async () => {
  const { heap_bytes, resident_bytes } = await scrape(await startGateway());
  const { heapUsed, rss } = process.memoryUsage();
  expect(Math.abs(Math.log2(heap_bytes! / heapUsed))).toBeLessThan(2);
  expect(Math.abs(Math.log2(resident_bytes! / rss))).toBeLessThan(1);
});
