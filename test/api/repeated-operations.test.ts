import { eventually, startGateway, type Client } from "../support/gateway";

const RUNS = 6;

async function repeat(client: Client, query: string, variables?: Record<string, unknown>) {
  const replies = [];
  for (let run = 0; run < RUNS; run++) replies.push(await client.send(query, variables));
  return replies;
}

describe("an operation that repeats, and so is compiled,", () => {
  test.each([
    ["connections", "{ tasks(first: 2) { totalCount pageInfo { endCursor } edges { cursor node { id payload } } } }"],
    ["relations", "{ jobs { nodes { name app { name } tasks { nodes { attempts { outcome error { code } } } } } } }"],
    ["interfaces", '{ a: node(id: "task_1") { __typename id ... on Task { state } } b: node(id: "job_1") { id } }'],
    ["fragments", 'query { task(id: "task_1") { ...T job { id } } } fragment T on Task { id job { name } }'],
    ["directives", '{ task(id: "task_1") { id state @skip(if: true) key @include(if: false) } }'],
    ["odd aliases", '{ constructor: task(id: "task_1") { toString: id } }'],
    ["quotes in literals", '{ jobs(filter: { search: "`${1}\\"\'\\\\\\u2028" }) { totalCount } }'],
    ["a refusal in a nullable field", '{ task(id: "job_1") { id } viewer { name } }'],
    ["a refusal in a required field", "{ jobs(first: -1) { totalCount } }"],
    ["a refused mutation", 'mutation { enqueueTasks(app: "shop", job: "none", tasks: [{}]) { id } }'],
    ["a keyed mutation", 'mutation { enqueueTasks(app: "shop", job: "mail", tasks: { key: "k" }) { id key } }'],
  ])("answers as it first did, with %s", async (_, query) => {
    const gateway = await startGateway();
    await gateway.createJob("mail");
    await gateway.enqueue("mail", [{ payload: { text: "😀\u0000", share: 0.1 + 0.2 } }, {}, {}]);
    await gateway.fail(await gateway.claim("mail", { limit: 1 }));

    const [first, ...later] = await repeat(gateway, query);
    expect(first.errors?.[0].extensions.code).not.toBe("INTERNAL_SERVER_ERROR");
    expect(later).toEqual(Array(RUNS - 1).fill(first));
  });

  test.each([[{ priority: "high" }], [{ runAt: "tomorrow" }], [{ colour: 1 }], [[]], [[[]]], [null], ["text"]])(
    "refuses the task %j as it first did, and writes nothing",
    async (task) => {
      const gateway = await startGateway();
      await gateway.createJob("mail");
      const query = 'mutation ($tasks: [TaskInput!]!) { enqueueTasks(app: "shop", job: "mail", tasks: $tasks) { id } }';

      const [first, ...later] = await repeat(gateway, query, { tasks: [task] });
      expect(first.errors[0].extensions.code).toBe("BAD_USER_INPUT");
      expect(later).toEqual(Array(RUNS - 1).fill(first));
      expect(await gateway.one("{ tasks { totalCount } }")).toEqual({ totalCount: 0 });
    },
  );

  test("still checks each caller's role and apps", async () => {
    const gateway = await startGateway();
    await gateway.createApp("bank");
    await gateway.createJob("mail");
    const query = 'mutation { enqueueTasks(app: "shop", job: "mail", tasks: [{}]) { id } }';
    await repeat(gateway, query);

    expect((await (await gateway.withKey("VIEWER")).refusal(query)).code).toBe("FORBIDDEN");
    expect((await (await gateway.withKey("WORKER", ["bank"])).refusal(query)).code).toBe("NOT_FOUND");
    expect((await gateway.as(null).refusal(query)).code).toBe("UNAUTHENTICATED");
    expect(await gateway.one("{ tasks { totalCount } }")).toEqual({ totalCount: RUNS });
  });

  test("carries out no mutation field after one that failed", async () => {
    const gateway = await startGateway();
    await gateway.createJob("mail");
    await repeat(
      gateway,
      `mutation { a: enqueueTasks(app: "shop", job: "none", tasks: [{}]) { id }
                  b: enqueueTasks(app: "shop", job: "mail", tasks: [{}]) { id } }`,
    );
    expect(await gateway.one("{ tasks { totalCount } }")).toEqual({ totalCount: 0 });
  });
});

describe("subscribers with the same document", () => {
  const listening = (gateway: { metric(series: string): Promise<unknown> }, count: number) =>
    eventually(async () => (await gateway.metric("tickgate_subscribers")) === count);

  test("share one reading of an event's relations", async () => {
    const gateway = await startGateway();
    await gateway.createJob("mail");
    const query = "subscription { taskUpdated { task { payload } } }";
    const streams = Array.from({ length: 20 }, () => gateway.subscribe(query));
    await listening(gateway, 20);

    gateway.statements.length = 0;
    await gateway.enqueue("mail", [{ payload: 1 }, { payload: 2 }]);
    for (const stream of streams)
      expect(await stream.take(2)).toEqual([1, 2].map((payload) => ({ task: { payload } })));
    expect(gateway.statements.filter((statement) => /\bpayload\b.* FROM tasks\b/s.test(statement))).toHaveLength(1);
  });

  test("each get the result for their own variables and rights", async () => {
    const gateway = await startGateway();
    await gateway.createApp("bank");
    await gateway.createJob("mail");
    await gateway.createJob("mail", {}, "bank");
    const query = `subscription ($first: Int) {
      taskUpdated { task { app { name } job { tasks(first: $first) { nodes { payload } } } } } }`;
    const banker = await gateway.withKey("VIEWER", ["bank"]);
    const [one, two, bank] = [
      gateway.subscribe(query, { first: 1 }),
      gateway.subscribe(query, { first: 2 }),
      banker.subscribe(query, { first: 1 }),
    ];
    await listening(gateway, 3);

    await gateway.enqueue("mail", [{ payload: 1 }, { payload: 2 }]);
    await gateway.enqueue("mail", [{ payload: 3 }], "bank");
    expect((await one.next()).task.job.tasks.nodes).toEqual([{ payload: 2 }]);
    expect((await two.next()).task.job.tasks.nodes).toEqual([{ payload: 2 }, { payload: 1 }]);
    expect((await bank.next()).task.app.name).toBe("bank");
  });

  test("read afresh when one resumes over an event that the others have had", async () => {
    const gateway = await startGateway();
    await gateway.createJob("mail");
    const after = await gateway.cursor();
    const query = "subscription ($after: String) { taskUpdated(after: $after) { state task { state } } }";
    await gateway.enqueue("mail");
    expect(await gateway.subscribe(query, { after }).next()).toEqual({ state: "PENDING", task: { state: "PENDING" } });

    await gateway.claim("mail");
    expect(await gateway.subscribe(query, { after }).next()).toEqual({ state: "PENDING", task: { state: "RUNNING" } });
  });
});
