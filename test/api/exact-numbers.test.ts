import { ExactNumber } from "../../src";
import { MINUTE, startGateway, type TestGateway } from "../support/gateway";
import { GET_WAYS, sendText, WAYS } from "../support/raw-text";

const BIG = "1234567890123456789";
const LIST = `[${BIG},-1e400,0.12345678901234567890123,1.5,"${BIG}"]`;
const ENQUEUE = 'enqueueTasks(app: "shop", job: "mail", tasks: $tasks) { payload }';

async function shop(): Promise<TestGateway> {
  const api = await startGateway();
  await api.createJob("mail");
  return api;
}

async function post(api: TestGateway, query: string, variables?: string): Promise<string> {
  const text = await sendText("POST", api, query, variables);
  expect(text).not.toContain('"errors"');
  await api.clock.settle();
  return text;
}

test("a payload keeps its digits on every transport and every run, as a variable, a literal or a default", async () => {
  const api = await shop();
  const withPayload = (literal: string) => ENQUEUE.replace("$tasks", `[{ payload: ${literal} }]`);
  const calls = [
    [`mutation ($tasks: [TaskInput!]!) { ${ENQUEUE} }`, `{"tasks":[{"payload":{"n":${LIST}}}]}`],
    [`mutation { ${withPayload(`{ n: ${LIST} }`)} }`],
    [`mutation ($n: JSON) { ${withPayload("{ n: $n }")} }`, `{"n":${LIST}}`],
    [`mutation ($n: JSON = ${LIST}) { ${withPayload("{ n: $n }")} }`],
  ];
  for (const way of WAYS)
    for (const [query, variables] of calls)
      expect(await sendText(way, api, query!, variables)).toBe(`{"data":{"enqueueTasks":[{"payload":{"n":${LIST}}}]}}`);
  for (const way of [...WAYS, ...GET_WAYS]) {
    expect(await sendText(way, api, "{ tasks(first: 1) { nodes { payload } } }")).toContain(LIST);
    if (way === "WebSocket" || way.startsWith("SSE"))
      expect(await sendText(way, api, 'subscription { taskUpdated(after: "event_0") { task { payload } } }')).toContain(
        LIST,
      );
  }
});

test("a payload that is just a number is stored as it is, beside others", async () => {
  const api = await shop();
  const tasks = `[{"payload":${BIG}},{"payload":1e400},{"payload":"${BIG}"}]`;
  await post(api, `mutation ($tasks: [TaskInput!]!) { ${ENQUEUE} }`, `{"tasks":${tasks}}`);
  expect(await post(api, "{ tasks { nodes { payload } } }")).toContain(
    `[{"payload":"${BIG}"},{"payload":1e400},{"payload":${BIG}}]`,
  );
});

test("the digits pass through a job's payload, params, an output, the next step's inputs and a message", async () => {
  const api = await startGateway();
  await post(
    api,
    `mutation {
      mail: createJob(app: "shop", name: "mail", input: { payload: { job: ${BIG}, day: "{dt:yyyy}" } }) { id }
      feed: createJob(app: "shop", name: "feed", input: { mode: MESSAGE, topic: "sent" }) { id }
      createSchedule(app: "shop", name: "chain", input: {
        params: { schedule: 1e400 }, metadata: ${BIG}
        steps: [{ name: "one", job: "mail", params: { step: 1e-400 } }, { name: "two", job: "mail" }]
      }) { id }
      triggerSchedule(id: "schedule_1", input: { params: { run: -${BIG} } }) { id }
    }`,
  );
  const claim = async (job: string, fields: string) =>
    post(
      api,
      `mutation { claimTasks(workerId: "${await api.worker()}", jobs: ["${job}"]) { leases { token task { ${fields} } } } }`,
    );
  const first = await claim("mail", "payload");
  for (const part of [`"job":${BIG}`, '"day":"2027"', '"schedule":1e400', '"step":1e-400', `"run":-${BIG}`])
    expect(first).toContain(part);

  const { token } = JSON.parse(first).data.claimTasks.leases[0];
  await post(
    api,
    "mutation ($reports: [TaskReport!]!) { reportTasks(reports: $reports) { status } }",
    `{"reports":[{"token":"${token}","outcome":"SUCCEEDED","output":${LIST},"publish":[{"topic":"sent","payload":${BIG}}]}]}`,
  );
  expect(await claim("mail", "inputs")).toContain(`"inputs":{"one":${LIST}}`);
  await api.clock.advance(MINUTE);
  expect(await claim("feed", "messages { payload }")).toContain(`"messages":[{"payload":${BIG}}]`);
  expect(await post(api, '{ node(id: "schedule_1") { ... on Schedule { metadata } } }')).toContain(`"metadata":${BIG}`);
});

test("applyDefinitions sees a change in the last digit, and none in the same number", async () => {
  const api = await startGateway();
  const apply = (number: string) =>
    post(
      api,
      `mutation { applyDefinitions(app: "shop", input: { jobs: [{ name: "mail", input: { payload: { id: ${number} } } }] }) {
        changes { fields { before after } } } }`,
    );
  await apply(BIG);
  expect(await apply(BIG)).toContain('"changes":[]');
  expect(await apply("1234567890123456788")).toContain(`{"before":{"id":${BIG}},"after":{"id":1234567890123456788}}`);
});

test("outside JSON, an ID gets the digits, a Float the nearest double, and the other types refuse", async () => {
  const api = await shop();
  for (const way of [...WAYS, ...GET_WAYS]) {
    const refusal = async (query: string, variables: string) =>
      JSON.parse(await sendText(way, api, query, variables)).errors[0];
    expect((await refusal("query ($id: ID!) { node(id: $id) { id } }", `{"id":${BIG}}`)).message).toContain(`"${BIG}"`);
    for (const number of [BIG, "1e400", "1.00000000000000000001"])
      expect(await refusal("query ($n: Int) { tasks(first: $n) { totalCount } }", `{"n":${number}}`)).toEqual({
        message: `n: is ${number}, which the type Int cannot hold.`,
        extensions: { code: "BAD_USER_INPUT", field: "n" },
      });
    for (const filter of [BIG, `{"app":${BIG}}`, `{"states":${BIG}}`, `{"states":[${BIG}]}`]) {
      const { message } = await refusal(
        "query ($f: TaskFilter) { tasks(filter: $f) { totalCount } }",
        `{"f":${filter}}`,
      );
      expect(message).toContain(`is ${BIG}, which the type`);
    }
  }
  const edit = 'mutation ($input: JobInput!) { updateJob(id: "job_1", input: $input) { retryDelaySeconds } }';
  expect(await post(api, edit, '{"input":{"retryDelaySeconds":0.10000000000000001}}')).toContain(":0.1}");
  expect(await sendText("POST", api, edit, '{"input":{"retryDelaySeconds":1e400}}')).toContain("Float cannot hold");
});

test("gateway.execute takes a bigint, and gives an ExactNumber", async () => {
  const { gateway } = await shop();
  const tasks = [{ payload: [BigInt(BIG), 7n, new ExactNumber("1e400")] }];
  expect(await gateway.execute(`mutation ($tasks: [TaskInput!]!) { ${ENQUEUE} }`, { tasks })).toStrictEqual({
    data: { enqueueTasks: [{ payload: [new ExactNumber(BIG), 7, new ExactNumber("1e400")] }] },
  });
});
