import fc from "fast-check";
import { BUDGETS } from "../../src/rules";
import { afterTest, at, MINUTE, startGateway, type TestGateway } from "../support/gateway";

/** Makes stretches so short that a small list has many. */
function shortenStretches(triedRows: number): void {
  const usual = BUDGETS.triedRows;
  Object.assign(BUDGETS, { triedRows });
  afterTest(async () => void Object.assign(BUDGETS, { triedRows: usual }));
}

/** Every page, forwards. */
async function readAll(api: TestGateway, list: string, type: string, filter: object, first: number) {
  const query = `query ($filter: ${type}, $first: Int, $after: String) {
    ${list}(filter: $filter, first: $first, after: $after) { totalCount nodes { id } pageInfo { hasNextPage endCursor } } }`;
  const ids: string[] = [];
  for (let after = null; ;) {
    const { totalCount, nodes, pageInfo }: any = await api.one(query, { filter, first, after });
    ids.push(...nodes.map(({ id }: any) => id));
    if (!pageInfo.hasNextPage) return { ids, totalCount };
    after = pageInfo.endCursor;
  }
}

const JOBS = ["a", "b", "c"];
const maybe = <T>(...values: T[]) => fc.constantFrom<T | undefined>(undefined, ...values);

test("a list that is read in stretches has the tasks that its filter matches, once and in order", async () => {
  const api = await startGateway();
  for (const job of JOBS) await api.createJob(job);
  const tasks: any[] = [];
  const batch = fc.record({ job: fc.constantFrom(...JOBS), size: fc.integer({ min: 1, max: 25 }) });
  for (const [minute, { job, size }] of fc.sample(batch, { seed: 3, numRuns: 12 }).entries()) {
    const inputs = Array.from({ length: size }, (_, n) => ({ key: `k${tasks.length + n}.`, tags: [`t${n % 2}`] }));
    const ids = await api.enqueue(job, inputs);
    tasks.push(
      ...inputs.map((input, n) => ({ ...input, id: ids[n], job, minute, state: n % 3 ? "PENDING" : "CANCELLED" })),
    );
    await api.clock.advance(MINUTE);
  }
  const ids = tasks.filter(({ state }) => state === "CANCELLED").map(({ id }) => id);
  await api.data("mutation ($ids: [ID!]) { cancelTasks(ids: $ids) { count } }", { ids });
  shortenStretches(1);

  const asked = fc.record({
    app: maybe("shop"),
    job: maybe(...JOBS),
    states: maybe(["PENDING"], ["CANCELLED", "PENDING"]),
    search: maybe("K", "k1", "7.", "k0.", "none"),
    tag: maybe("t1"),
    from: maybe(2, 7),
    first: fc.constantFrom(9, 30, 1000),
    triedRows: fc.constantFrom(3, 10, 11, 50, 10_000),
  });
  for (const { from, first, triedRows, ...filter } of fc.sample(asked, { seed: 5, numRuns: 40 })) {
    Object.assign(BUDGETS, { triedRows });
    const { job, states, search = "", tag } = filter;
    const wanted = tasks
      .filter((task) => (job ?? task.job) === task.job && (states?.includes(task.state) ?? true))
      .filter((task) => task.key.includes(search.toLowerCase()) && task.minute >= (from ?? 0))
      .filter((task) => task.tags.includes(tag ?? task.tags[0]))
      .map(({ id }) => id)
      .reverse();
    const found = await readAll(api, "tasks", "TaskFilter", { ...filter, since: from && at(from * MINUTE) }, first);
    expect({ filter, ...found }).toEqual({ filter, ids: wanted, totalCount: wanted.length });
  }
});

test("runs and audit entries read the same in stretches as at once", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  const schedule = await api.createSchedule("night", { overlap: "ALLOW", steps: [{ name: "send", job: "mail" }] });
  for (let n = 0; n < 24; n++) {
    const id = await api.trigger(schedule, { title: `Invoice ${n}` });
    if (n % 3 === 0) await api.act("cancelRun", id);
  }
  const read = async () => [
    await readAll(api, "runs", "RunFilter", { search: "invoice 1" }, 4),
    await readAll(api, "auditLog", "AuditFilter", { search: "cancel" }, 3),
    await readAll(api, "auditLog", "AuditFilter", { app: "shop", search: "cancel" }, 3),
  ];
  const atOnce = await read();
  expect(atOnce.map(({ totalCount }) => totalCount)).toEqual([11, 8, 8]);
  shortenStretches(3);
  expect(await read()).toEqual(atOnce);
});

test("a search takes two statements for each stretch that it tries, and stops when its page is full", async () => {
  const api = await startGateway();
  for (const job of JOBS) await api.createJob(job);
  await api.enqueue("b", [{ key: "needle" }]);
  await api.enqueue("c");
  await api.enqueue(
    "a",
    Array.from({ length: 289 }, (_, n) => ({ key: `hay-${n}` })),
  );
  const cost = async (search: string) => {
    const query = `{ tasks(filter: { app: "shop", states: [PENDING], search: "${search}" }, first: 1) { nodes { key } } }`;
    return (await api.counted(() => api.one(query)))[0];
  };
  const atOnce = await cost("needle");
  shortenStretches(30);
  expect([await cost("hay"), await cost("needle")]).toEqual([atOnce, atOnce + 2 * 10]);
});
