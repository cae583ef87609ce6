import { startGateway, type TestGateway } from "../support/gateway";
import { trafficOf } from "../support/traffic";

const APPLY = `mutation ($input: DefinitionsInput!) {
  applyDefinitions(app: "shop", input: $input, prune: true) { changes { change } } }`;

describe("applyDefinitions", () => {
  const app = (count: number, priority: number) => ({
    jobs: Array.from({ length: count }, (_, n) => ({ name: `j${n}`, input: { priority } })),
    schedules: Array.from({ length: count }, (_, n) => ({
      name: `s${n}`,
      input: { cron: "0 3 * * *", priority, steps: [{ name: "only", job: `j${n}` }] },
    })),
  });

  /** The statements to create, edit, leave and prune an app's definitions. */
  async function lifeOf(api: TestGateway, count: number) {
    const counts = [];
    for (const [input, changed] of [
      [app(count, 1), 2 * count],
      [app(count, 2), 2 * count],
      [app(count, 2), 0],
      [{}, 2 * count],
    ] as const) {
      const [statements, { changes }] = await api.counted(() => api.one(APPLY, { input }));
      expect(changes).toHaveLength(changed);
      counts.push(statements);
    }
    return counts;
  }

  it("takes more than 1,000 of each kind, in statements that go by their size and not by their number", async () => {
    expect(Math.max(...(await lifeOf(await startGateway(), 1200)))).toBeLessThan(80);
  });

  it("refuses more than 10,000 of a kind, and says so", async () => {
    const api = await startGateway();
    const jobs = Array.from({ length: 10_001 }, (_, n) => ({ name: `j${n}` }));
    expect(await api.refusal(APPLY, { input: { jobs } })).toMatchObject({
      code: "LIMIT_EXCEEDED",
      message: expect.stringMatching(/jobs.*10001 items, over the limit of 10000/),
    });
  });
});

describe("the first consumer of a topic with a long backlog", () => {
  const BACKLOG = 12_000;
  const CREATE = `mutation ($name: String!) {
    createJob(app: "shop", name: $name, input: { mode: MESSAGE, topic: "news", batchSize: 5000 }) { id } }`;

  async function backlog() {
    const api = await startGateway();
    for (let from = 0; from < BACKLOG; from += 1000)
      await api.publish(Array.from({ length: 1000 }, (_, n) => ({ topic: "news", payload: from + n })));
    return api;
  }

  async function drain(api: TestGateway, job: string) {
    const payloads: number[] = [];
    for (let leases; (leases = await api.claim(job, {}, "messages { payload }")).length > 0;)
      for (const { task } of leases) payloads.push(...task.messages.map((message: any) => message.payload));
    return payloads;
  }

  it("gets all of it in order, over several transactions, and a second consumer only what is new", async () => {
    const api = await backlog();
    const { transactions } = await trafficOf(api, () =>
      api.data(`mutation {
        first: createJob(app: "shop", name: "first", input: { mode: MESSAGE, topic: "news", batchSize: 5000 }) { id }
        second: createJob(app: "shop", name: "second", input: { mode: MESSAGE, topic: "news" }) { id }
        publishMessages(app: "shop", messages: [{ topic: "news", payload: ${BACKLOG} }]) { published } }`),
    );
    expect(Math.max(...transactions.map(({ rowsRead }) => rowsRead))).toBeLessThan(6000);
    expect(await drain(api, "first")).toEqual(Array.from({ length: BACKLOG + 1 }, (_, n) => n));
    expect(await drain(api, "second")).toEqual([BACKLOG]);
  });

  it("takes all of it along if it moves to another topic meanwhile", async () => {
    const api = await backlog();
    const { id } = await api.one(CREATE, { name: "first" });
    await api.update(id, { topic: "sport" });
    await api.one(CREATE, { name: "second" });
    expect(await drain(api, "second")).toEqual([]);
    expect(await drain(api, "first")).toHaveLength(BACKLOG);
  });
});
