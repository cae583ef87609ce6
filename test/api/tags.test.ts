import { tasksOf } from "../support/feeds";
import { DAY, engine, startGateway, type TestGateway } from "../support/gateway";

const ODD = `it's "100%_" \\ ? 日本`;
const idsOf = async (api: TestGateway, filter: object) => (await tasksOf(api, filter, "id")).map(({ id }) => id);
const runsOf = async (api: TestGateway, filter: object) =>
  (await api.one("query ($filter: RunFilter) { runs(filter: $filter) { nodes { id } } }", { filter })).nodes.map(
    ({ id }: any) => id,
  );

async function start() {
  const api = await startGateway();
  await api.createJob("mail", { retentionDays: 1 });
  const child = await api.createSchedule("child", { steps: [{ name: "send", job: "mail" }], overlap: "ALLOW" });
  const parent = await api.createSchedule("parent", {
    steps: [{ name: "go", schedule: "child" }],
    overlap: "ALLOW",
    retentionDays: 1,
  });
  return { api, child, parent };
}

it("finds tasks by tag and lane, exactly, together with the other filters and within the key's apps", async () => {
  const { api } = await start();
  await api.createApp("other");
  await api.createJob("mail", {}, "other");
  await api.enqueue("mail", [{ tags: ["a"], lane: "x" }], "other");
  const [first, second, third, fourth] = await api.enqueue("mail", [
    { tags: ["a", ODD, "a"], lane: "x", key: "k" },
    { tags: ["a"], lane: "a" },
    { tags: ["A", "a "], lane: "x" },
    { tags: [] },
  ]);
  await api.one(`mutation { cancelTasks(ids: ["${first}"]) { count } }`);
  expect(await api.read(first!, "tags lane")).toEqual({ tags: ["a", ODD], lane: "x" });
  expect(await api.read(fourth!, "tags lane")).toEqual({ tags: [], lane: null });
  const cases = [
    [{ tag: "a" }, [first, second]],
    [{ tag: ODD }, [first]],
    [{ lane: "x" }, [first, third]],
    [{ lane: "x", tag: "a" }, [first]],
    [{ tag: "a", states: ["PENDING"], job: "mail" }, [second]],
    [{ tag: "a", key: "k" }, [first]],
    [{ tag: "A", key: "k" }, []],
    [{ tag: "" }, []],
  ] as const;
  for (const [filter, ids] of cases) expect([filter, await idsOf(api, filter)]).toEqual([filter, ids]);

  const viewer = await api.withKey("VIEWER", ["shop"]);
  const page = (after = "") =>
    viewer.one(
      `{ tasks(filter: { tag: "a" }, first: 1 ${after}) { totalCount nodes { id } pageInfo { endCursor hasNextPage } } }`,
    );
  const newest = await page();
  expect(newest).toMatchObject({ totalCount: 2, nodes: [{ id: second }] });
  expect(await page(`after: "${newest.pageInfo.endCursor}"`)).toMatchObject({
    nodes: [{ id: first }],
    pageInfo: { hasNextPage: false },
  });
});

it("cancels and retries by tag or lane", async () => {
  const { api } = await start();
  const [first, second] = await api.enqueue("mail", [{ tags: ["a"], lane: "x" }, { lane: "x" }, { tags: ["b"] }]);
  await api.one(`mutation { cancelTasks(filter: { app: "shop", states: [PENDING], lane: "x" }) { count } }`);
  await api.one(`mutation { retryTasks(filter: { app: "shop", states: [CANCELLED], tag: "a" }) { count } }`);
  expect(await idsOf(api, { states: ["CANCELLED"] })).toEqual([second]);
  expect((await api.claim("mail")).map(({ task }) => task.id)).toContain(first);
});

it("gives a run's tags to its child runs and tasks, and finds runs by tag, title or key", async () => {
  const { api, parent, child } = await start();
  const run = await api.trigger(parent, { tags: ["order:7"], title: "Übergabe 100%" });
  const keyed = await api.trigger(child, { key: "INV-9" });
  expect(await runsOf(api, { tag: "order:7" })).toEqual(["run_2", run]);
  expect(await runsOf(api, { tag: "order:7", schedule: "parent", search: "übergabe" })).toEqual([run]);
  expect(await runsOf(api, { search: "inv-" })).toEqual([keyed]);
  expect(await runsOf(api, { search: "%" })).toEqual([run]);
  expect(await tasksOf(api, { tag: "order:7" }, "tags run { tags }")).toEqual([
    { tags: ["order:7"], run: { tags: ["order:7"] } },
  ]);
});

it("streams only the events of a tag", async () => {
  const { api, child } = await start();
  const after = await api.cursor();
  const tasks = api.subscribe(`subscription { taskUpdated(after: "${after}", filter: { tag: "a" }) { taskId state } }`);
  const runs = api.subscribe(
    `subscription { runUpdated(after: "${after}", filter: { tag: "a", enteredStates: [SUCCEEDED] }) { runId } }`,
  );
  const [, taskId] = await api.enqueue("mail", [{}, { tags: ["b", "a"] }, { tags: ["b"] }, {}]);
  expect(await tasks.next()).toEqual({ taskId, state: "PENDING" });
  await api.report(await api.claim("mail"));
  expect(await tasks.take(2)).toEqual(["RUNNING", "SUCCEEDED"].map((state) => ({ taskId, state })));
  await api.trigger(child);
  const runId = await api.trigger(child, { tags: ["a"] });
  await api.report(await api.claim("mail"));
  expect(await runs.next()).toEqual({ runId });
});

it("reads a tag or lane through an index, from its newest row", async () => {
  const reads = new Map<string, any>();
  const api = await startGateway({
    onStatement: (text, values) => /FROM labels/.test(text) && reads.set(text, values),
  });
  await api.createJob("mail");
  await api.enqueue(
    "mail",
    Array.from({ length: 500 }, (_, index) => ({ tags: [`t${index % 50}`], lane: `l${index % 50}` })),
  );
  for (const filter of [{ tag: "t1" }, { lane: "l1", states: ["PENDING"] }])
    expect(await idsOf(api, filter)).toHaveLength(10);
  await runsOf(api, { tag: "t1" });
  expect(reads.size).toBe(4);
  for (const [statement, values] of reads) {
    const plan = await api.database.query(`EXPLAIN ${engine === "sqlite" ? "QUERY PLAN " : ""}${statement}`, values);
    expect(JSON.stringify(plan)).not.toMatch(/SCAN (tasks|runs|labels)|TEMP B-TREE|filesort|"type":"(ALL|index)"/);
  }
});

it("removes labels with their tasks and runs", async () => {
  const { api, parent } = await start();
  await api.enqueue("mail", [{ tags: ["a"], lane: "x" }]);
  await api.trigger(parent, { tags: ["a"], lane: "x" });
  await api.report(await api.claim("mail"));
  const [open] = await api.enqueue("mail", [{ tags: ["a"] }]);
  const later = await api.restart(2 * DAY);
  expect(await idsOf(later, { tag: "a" })).toEqual([open]);
  expect(await later.database.query("SELECT kind FROM labels")).toEqual([{ kind: "TASK_TAG" }]);
});

it("names an 11th tag, and one that is empty or too long, and adds nothing", async () => {
  const { api, child } = await start();
  const eleven = [..."abcdefghijk"];
  const enqueue = (task: object) =>
    api.refusal(`mutation ($task: TaskInput!) { enqueueTasks(app: "shop", job: "mail", tasks: [{}, $task]) { id } }`, {
      task,
    });
  const trigger = (input: object) =>
    api.refusal(`mutation ($input: RunInput) { triggerSchedule(id: "${child}", input: $input) { id } }`, { input });
  const cases = [
    [await enqueue({ tags: eleven }), "tasks[1].tags", '11 tags, over the limit of 10, from "k" on'],
    [await enqueue({ tags: ["a", "a", ""] }), "tasks[1].tags[2]", "is empty"],
    [await enqueue({ tags: ["x".repeat(256)] }), "tasks[1].tags[0]", "255"],
    [await enqueue({ lane: "" }), "tasks[1].lane", "is empty"],
    [await trigger({ tags: eleven }), "tags", "11 tags"],
    [await trigger({ lane: "x".repeat(256) }), "lane", "255"],
  ] as const;
  for (const [refusal, field, text] of cases)
    expect(refusal).toMatchObject({ field, message: expect.stringContaining(text) });
  expect(await idsOf(api, {})).toEqual([]);
});
