import { startGateway } from "../support/gateway";
import { MB, trafficOf } from "../support/traffic";

const LONG = { text: "é".repeat(20_000) };

describe("a long value", () => {
  it("is not read for tasks that are listed, or enqueued again, by their ids alone", async () => {
    const api = await startGateway();
    await api.createJob("big", { payload: LONG });
    const tasks = Array.from({ length: 1000 }, (_, n) => ({ key: `k${n}` }));
    const added = await trafficOf(api, () => api.enqueue("big", tasks));
    expect(Math.max(...added.turns.map((turn) => turn.bytes))).toBeLessThan(4 * MB);

    const again = await trafficOf(api, () => api.enqueue("big", tasks));
    expect(again.result).toEqual(added.result);
    const listed = await trafficOf(api, () => api.one("{ tasks(first: 1000) { nodes { id job { name } } } }"));
    expect(listed.result.nodes).toHaveLength(1000);
    expect(Math.max(again.bytesRead, listed.bytesRead)).toBeLessThan(MB);

    const whole = await trafficOf(api, () => api.refusal("{ tasks(first: 1000) { nodes { payload } } }"));
    expect(whole.result).toMatchObject({ code: "LIMIT_EXCEEDED" });
    expect(whole.bytesRead).toBeLessThan(MB);
  });

  it("comes back whole from an enqueue that was written in slices", async () => {
    const api = await startGateway();
    await api.createJob("big", { payload: LONG });
    const tasks = Array.from({ length: 60 }, (_, n) => ({ payload: { n } }));
    const query = `mutation ($tasks: [TaskInput!]!) { enqueueTasks(app: "shop", job: "big", tasks: $tasks) { payload } }`;
    expect(await api.one(query, { tasks })).toEqual(tasks.map(({ payload }) => ({ payload: { ...LONG, ...payload } })));
  });

  it("is read in every large column when its field is selected, and in none when it is not", async () => {
    const api = await startGateway();
    const long = "é".repeat(4000);
    await api.createJob("work", { payload: LONG, maxRetries: 0, description: long });
    await api.createJob("consumer", { mode: "MESSAGE", topic: "news" });
    const steps = [{ name: "only", job: "work", params: LONG }];
    await api.trigger(await api.createSchedule("s", { params: LONG, metadata: LONG, steps }));
    await api.publish([{ topic: "news", payload: LONG }]);
    const leases = await api.claim(["work", "consumer"], {}, "id");
    await api.one("mutation ($entries: [LogInput!]!) { appendLogs(entries: $entries) { appended } }", {
      entries: [{ token: leases[0].token, message: long }],
    });
    const error = { code: "BOOM", message: long, stack: long };
    await api.fail(leases[0], { output: LONG, note: long, error });

    const read = (big: (fields: string) => string) =>
      trafficOf(api, () =>
        api.data(`{
          runs { nodes { id ${big("params error { code message stack } steps { definition { params } }")}
            schedule { id ${big("params metadata")} }
            history { nodes { step ${big("error { code message stack }")} } } } }
          work: tasks(filter: { job: "work" }) { nodes { id ${big("payload output job { payload }")}
            attempts { id ${big("note error { code message stack }")} } logs { nodes { id ${big("message")} } } } }
          consumer: tasks(filter: { job: "consumer" }) { nodes { messages { id ${big("payload")} } } }
          auditLog(filter: { action: "createJob" }) { nodes { id ${big("detail")} } } }`),
      );
    expect((await read(() => "")).bytesRead).toBeLessThan(15_000);
    const { runs, work, consumer, auditLog } = (await read((fields) => fields)).result;
    expect(runs.nodes).toMatchObject([
      {
        params: LONG,
        error,
        steps: [{ definition: { params: LONG } }],
        schedule: { params: LONG, metadata: LONG },
        history: { nodes: [{ error }] },
      },
    ]);
    expect(work.nodes).toMatchObject([
      {
        payload: LONG,
        output: LONG,
        job: { payload: LONG },
        attempts: [{ note: long, error }],
        logs: { nodes: [{ message: long }] },
      },
    ]);
    expect(consumer.nodes).toMatchObject([{ messages: [{ payload: LONG }] }]);
    expect(auditLog.nodes[1].detail.description).toBe(long);
  });
});

test("a reply of short numbers is weighed by its real size", async () => {
  const api = await startGateway();
  await api.createJob("readings", { payload: Array(50_000).fill(1.5) });
  await api.enqueue("readings", 50);
  expect((await api.one("{ tasks { nodes { payload } } }")).nodes).toHaveLength(50);
});

test("a job's errors are found by an index of its own, among other jobs' errors", async () => {
  const api = await startGateway();
  for (const job of ["quiet", "noisy"]) await api.createJob(job, { maxRetries: 0 });
  const [failed] = await api.enqueue("quiet", 2);
  await api.enqueue("noisy", 20);
  const leases = await api.claim(["quiet", "noisy"], {}, "id");
  await api.report(leases.splice(1, 1));
  await api.fail(leases);

  for (const filter of [`outcomes: [FAILED, LOST]`, `errorCode: "BOOM"`]) {
    const { result, statements } = await trafficOf(api, () =>
      api.one(`{ attempts(filter: { job: "quiet", ${filter} }) { totalCount nodes { task { id } } } }`),
    );
    expect(result).toEqual({ totalCount: 1, nodes: [{ task: { id: failed } }] });
    expect(statements.filter((text) => /attempts_unsuccessful/.test(text))).toHaveLength(2);
  }
});

test("rows are written whole wherever a statement's budget ends, even with one left over", async () => {
  const api = await startGateway();
  await api.createJob("large");
  const enqueue = `mutation ($tasks: [TaskInput!]!) { enqueueTasks(app: "shop", job: "large", tasks: $tasks) { id } }`;
  for (let count = 3; count <= 9; count++) {
    const values = Array.from({ length: count }, (_, n) => ({ text: `${n}"`.repeat(80_000) }));
    const tasks = await api.one(enqueue, { tasks: values.map((payload) => ({ payload })) });
    const leases = await api.claim("large", { limit: count });
    const reports = leases.map(({ token }: any, n: number) => ({ token, outcome: "SUCCEEDED", output: values[n] }));
    await api.one("mutation ($reports: [TaskReport!]!) { reportTasks(reports: $reports) { status } }", { reports });
    for (const [n, { id }] of tasks.entries())
      expect(await api.read(id, "payload output")).toEqual({ payload: values[n], output: values[n] });
  }
});
