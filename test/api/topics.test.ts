import { bulk, FAILURE, FINAL_FAILURE, fieldOf, messagesFor, payloadsOf, range, topicOf, work } from "../support/feeds";
import { at, DAY, engine, eventually, SECOND, startGateway, type TestGateway } from "../support/gateway";

const CONSUMER = { mode: "MESSAGE", topic: "ids" };
const taken = async (gateway: TestGateway, job: string) => (await work(gateway, job)).flatMap(payloadsOf);
const waiting = async (gateway: TestGateway) => (await topicOf(gateway, "ids"))?.messageCount ?? 0;

it("keeps early messages for the first consumer, and gives each consumer those published since it joined", async () => {
  const gateway = await startGateway();
  await gateway.publish(messagesFor("ids", [1]));
  const first = await gateway.createJob("first", CONSUMER);
  await gateway.createJob("second", CONSUMER);
  await gateway.publish(messagesFor("ids", [2, "{dt}"]));
  expect(await topicOf(gateway, "ids", "messageCount consumers { name messageCount } messages { totalCount }")).toEqual(
    {
      messageCount: 5,
      consumers: [
        { name: "first", messageCount: 3 },
        { name: "second", messageCount: 2 },
      ],
      messages: { totalCount: 3 },
    },
  );
  expect(await taken(gateway, "first")).toEqual([1, 2, "{dt}"]);
  expect(await taken(gateway, "second")).toEqual([2, "{dt}"]);
  expect([await waiting(gateway), await fieldOf(gateway, first, "messageCount")]).toEqual([0, 0]);
});

it("loses no message to a first consumer that joins while it is being published", async () => {
  const gateway = await startGateway();
  const other = engine === "mysql" ? await gateway.another() : gateway;
  for (const topic of ["a", "b", "c", "d", "e"]) {
    const publish = (number: number) => other.publish(messagesFor(topic, [number]));
    const early = range(4).map(publish);
    await Promise.all([...early, gateway.createJob(topic, { mode: "MESSAGE", topic }), ...range(4, 4).map(publish)]);
    expect((await taken(gateway, topic)).sort()).toEqual(range(8));
  }
});

it("keeps a batch's messages with its task through failures and a retry", async () => {
  const gateway = await startGateway();
  await gateway.createJob("index", { ...CONSUMER, retryDelaySeconds: 0 });
  await gateway.publish(messagesFor("ids", [1, 2]));
  await work(gateway, "index", FAILURE);
  const [task] = await work(gateway, "index", FINAL_FAILURE);
  await gateway.publish(messagesFor("ids", [3]));
  await bulk(gateway, "retryTasks", { ids: [task.id] });
  expect((await work(gateway, "index")).map(payloadsOf)).toEqual([[1, 2], [3]]);
});

it("closes a batch at 4 MB", async () => {
  const gateway = await startGateway();
  await gateway.createJob("index", CONSUMER);
  await gateway.publish(messagesFor("ids", Array(20).fill("x".repeat(250_000))));
  const claim = async () => (await gateway.claim("index", {}, "messageCount")).map((lease) => lease.task.messageCount);
  expect([await claim(), await claim()]).toEqual([[16], [4]]);
});

it("holds a delayed message back, and wakes a waiting claim for it and for a new one", async () => {
  const gateway = await startGateway();
  await gateway.createJob("index", CONSUMER);
  await gateway.publish([
    { topic: "ids", payload: "later", availableAt: at(DAY) },
    { topic: "ids", payload: "soon", delaySeconds: 2.5 },
  ]);
  expect(await waiting(gateway)).toBe(2);
  for (const [expected, cause] of [
    ["soon", () => gateway.clock.advance(2500)],
    ["now", () => gateway.publish(messagesFor("ids", ["now"]))],
  ] as const) {
    const claim = gateway.claim("index", { waitSeconds: 20 });
    await eventually(() => gateway.metric("tickgate_waiting_claims"));
    await cause();
    expect((await claim).map(({ task }) => payloadsOf(task))).toEqual([[expected]]);
  }
});

it("drops a repeated key on the same topic for 24 hours, even when the calls race", async () => {
  const gateway = await startGateway();
  const keyed = (key: string, topic = "ids") => ({ topic, key, payload: key });
  const distinct = [keyed("a"), keyed("A"), keyed("a "), keyed("a", "other")];
  expect(await gateway.publish([...distinct, keyed("a")])).toEqual({ published: 4, dropped: 1 });
  const raced = await Promise.all(range(6).map(() => gateway.publish([keyed("b")])));
  expect(raced.filter((result) => result.published === 1)).toHaveLength(1);
  await gateway.clock.advance(DAY - SECOND);
  expect(await gateway.publish([keyed("a")])).toEqual({ published: 0, dropped: 1 });
  await gateway.clock.advance(SECOND);
  expect(await gateway.publish([keyed("a")])).toEqual({ published: 1, dropped: 0 });
});

it("publishes all of a call or none, and names the message at fault", async () => {
  const gateway = await startGateway();
  for (const [bad, refusal] of [
    [{ topic: "no spaces" }, "BAD_USER_INPUT: messages[1].topic"],
    [{ delaySeconds: 1, availableAt: at(0) }, "BAD_USER_INPUT: messages[1].delaySeconds"],
    [{ delaySeconds: -1 }, "BAD_USER_INPUT: messages[1].delaySeconds"],
    [{ payload: "x".repeat(300_000) }, "LIMIT_EXCEEDED: messages[1].payload"],
    [{ app: "nowhere" }, "NOT_FOUND: messages[1].app"],
  ] as const) {
    const good = { topic: "ids", payload: 1 };
    await expect(gateway.publish([good, { ...good, ...bad }])).rejects.toThrow(refusal);
  }
  expect(await topicOf(gateway, "ids")).toBeNull();
});

it("publishes to another app only with a key that covers it", async () => {
  const gateway = await startGateway();
  await gateway.createApp("crm");
  const publish = `mutation { publishMessages(app: "shop", messages: [{ app: "crm", topic: "ids", payload: 1 }]) { published } }`;
  expect(await (await gateway.withKey("WORKER", ["shop"])).refusal(publish)).toMatchObject({ code: "NOT_FOUND" });
  await (await gateway.withKey("WORKER", ["shop", "crm"])).one(publish);
  expect(await topicOf(gateway, "ids", "messageCount", "crm")).toEqual({ messageCount: 1 });
  expect(await waiting(gateway)).toBe(0);
});

it("hands over with an accepted success only: not with a failure, a stale report or a repeat", async () => {
  const gateway = await startGateway();
  await gateway.createJob("load", { retryDelaySeconds: 0 });
  await gateway.createJob("index", CONSUMER);
  await gateway.enqueue("load");
  const handOver = (payload: string) => ({ publish: messagesFor("ids", [payload]) });
  const lost = await gateway.claim("load");
  await gateway.clock.advance(31 * SECOND);
  await work(gateway, "load", FAILURE);
  const live = await gateway.claim("load");
  expect(await gateway.report(lost, handOver("stale"))).toMatchObject([{ status: "STALE" }]);
  await Promise.all([gateway.report(live, handOver("done")), gateway.report(live, handOver("done"))]);
  await gateway.enqueue("load");
  await work(gateway, "load", { ...FINAL_FAILURE, ...handOver("failed") });
  expect(await taken(gateway, "index")).toEqual(["done"]);
});

it("turns a success with a bad hand-over into a final failure, and publishes none of it", async () => {
  const gateway = await startGateway();
  await gateway.createJob("load");
  await gateway.enqueue("load");
  const publish = [...messagesFor("ids", [1]), ...messagesFor("no spaces", [2])];
  expect(await gateway.report(await gateway.claim("load"), { publish })).toEqual([
    { status: "ACCEPTED", taskState: "FAILED", message: expect.stringContaining("publish[1].topic") },
  ]);
  expect(await waiting(gateway)).toBe(0);
});

it("purges what waits, 10,000 a call, and leaves what a task has taken", async () => {
  const gateway = await startGateway();
  for (const number of range(11)) await gateway.createJob(`job-${number}`, { ...CONSUMER, batchSize: 2 });
  await gateway.publish(messagesFor("ids", range(1000)));
  const [{ task }] = await gateway.claim("job-0", { limit: 1 });
  const purge = "mutation ($id: ID!, $after: String) { purgeTopic(id: $id, after: $after) { count next } }";
  const { id } = await topicOf(gateway, "ids");
  const first = await gateway.one(purge, { id });
  expect(first.count).toBe(10_000);
  expect(await gateway.one(purge, { id, after: first.next })).toEqual({ count: 998, next: null });
  expect(await waiting(gateway)).toBe(0);
  expect(payloadsOf(await gateway.read(task.id, "messages { payload }"))).toEqual([0, 1]);
  expect(await gateway.database.query("SELECT COUNT(*) AS kept FROM messages")).toEqual([{ kept: 2 }]);
});

it("lets a consumer that changes topic finish its backlog, and drops that of one that is deleted", async () => {
  const gateway = await startGateway();
  const [moved, deleted] = [await gateway.createJob("moved", CONSUMER), await gateway.createJob("deleted", CONSUMER)];
  await gateway.publish([...messagesFor("ids", [1]), ...messagesFor("other", [2])]);
  await gateway.update(moved, { topic: "other" });
  await gateway.publish(messagesFor("ids", [3]));
  await gateway.act("deleteJob", deleted, "");
  expect(await taken(gateway, "moved")).toEqual([1, 2]);
  expect(await topicOf(gateway, "ids", "messageCount consumers { id }")).toEqual({ messageCount: 0, consumers: [] });
});

it("pages through the waiting messages once each, oldest first", async () => {
  const gateway = await startGateway();
  for (const name of ["first", "second"]) await gateway.createJob(name, CONSUMER);
  await gateway.publish(messagesFor("ids", range(3)));
  const page = async (args: string) =>
    (await topicOf(gateway, "ids", `messages(${args}) { nodes { payload } pageInfo { hasNextPage endCursor } }`))
      .messages;
  const first = await page("first: 2");
  expect(first).toMatchObject({ nodes: [{ payload: 0 }, { payload: 1 }], pageInfo: { hasNextPage: true } });
  expect(await page(`after: "${first.pageInfo.endCursor}"`)).toMatchObject({
    nodes: [{ payload: 2 }],
    pageInfo: { hasNextPage: false },
  });
});

it("counts messages' keys towards a batch's 4 MB", async () => {
  const gateway = await startGateway();
  await gateway.createJob("index", { mode: "MESSAGE", topic: "orders", batchSize: 1000 });
  const payload = "x".repeat(3500);
  await gateway.publish(range(1000).map((n) => ({ topic: "orders", payload, key: `${n}${"😀".repeat(250)}` })));
  const [{ task }] = await gateway.claim("index", { limit: 1 }, "messages { key payload }");
  const bytes = task.messages.reduce((sum: number, one: any) => sum + Buffer.byteLength(one.key + one.payload), 0);
  expect(bytes).toBeGreaterThan(4_100_000);
  expect(bytes).toBeLessThanOrEqual(4 * 1024 * 1024);
});
