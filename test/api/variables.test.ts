import { startGateway, type TestGateway } from "../support/gateway";
import { sendText, WAYS } from "../support/raw-text";

const enqueue = (task: string) => `enqueueTasks(app: "shop", job: "mail", tasks: [${task}]) { payload availableAt }`;

async function shop(): Promise<TestGateway> {
  const api = await startGateway();
  await api.createJob("mail", { payload: { to: "all" } });
  return api;
}

/** The one reply that every transport gives. HTTP goes three times more, since a repeated operation may be compiled. */
async function reply(api: TestGateway, query: string, variables = "{}"): Promise<any> {
  const replies = [];
  for (const way of [...WAYS, "POST", "POST", "POST"] as const)
    replies.push(JSON.parse(await sendText(way, api, query, variables)));
  expect(replies).toEqual(replies.map(() => replies[0]));
  return replies[0];
}

const taskOf = async (...call: Parameters<typeof reply>) => (await reply(...call)).data.enqueueTasks[0];

test("in a JSON literal, a variable that is not given leaves its field out, and is null in a list", async () => {
  const api = await shop();
  const query = `mutation ($to: JSON, $at: DateTime) { ${enqueue("{ payload: { to: $to, list: [$to, $at], at: $at } }")} }`;
  expect((await taskOf(api, query)).payload).toEqual({ to: "all", list: [null, null] });
  expect((await taskOf(api, query, '{"to":null,"at":null}')).payload).toEqual({
    to: null,
    list: [null, null],
    at: null,
  });
});

test("in a JSON literal, a time or an input object is what was sent", async () => {
  const api = await shop();
  const time = "2027-03-02T09:00:00+01:00";
  const task = "{ runAt: $at, payload: { at: $at, times: { all: $times }, task: $task, job: $job } }";
  const query = `mutation Mine($at: DateTime!, $times: [DateTime!] = ["${time}"], $task: TaskInput, $job: JobInput = { mode: TIME }) {
    ...Enqueue }
    mutation Other($at: DateTime, $times: String, $task: Int, $job: ID) { ...Enqueue }
    fragment Enqueue on Mutation { ${enqueue(task)} }`;
  const variables = { at: time, task: { runAt: time } };
  const expected = {
    availableAt: "2027-03-02T08:00:00.000Z",
    payload: { to: "all", at: time, times: { all: [time] }, task: { runAt: time }, job: { mode: "TIME" } },
  };
  const alone = query.replace(/mutation Other.*/, "");
  expect(await taskOf(api, alone, JSON.stringify(variables))).toEqual(expected);
  const headers = { authorization: `Bearer ${api.key}`, "content-type": "application/json" };
  const body = JSON.stringify({ query, variables, operationName: "Mine" });
  const response = await fetch(api.url, { method: "POST", headers, body });
  expect(JSON.parse(await response.text())).toEqual({ data: { enqueueTasks: [expected] } });
  expect((await reply(api, alone, '{"at":"tomorrow"}')).errors).toMatchObject([
    { message: expect.stringContaining('Variable "$at" got invalid value') },
  ]);
});

test("a bare word in a JSON literal is refused", async () => {
  expect((await reply(await shop(), `mutation { ${enqueue("{ payload: { state: PAID } }")} }`)).errors).toMatchObject([
    { message: expect.stringContaining("PAID is not JSON. Put it in quotes."), extensions: { code: "BAD_USER_INPUT" } },
  ]);
});

test.each(["constructor", "toString", "__proto__"])("a variable or a key may be named %s", async (name) => {
  const api = await shop();
  const query = `mutation ($${name}: Int) { ${enqueue(`{ priority: $${name}, payload: { ${name}: $${name} } }`)} }`;
  expect(JSON.stringify((await taskOf(api, query)).payload)).toBe('{"to":"all"}');
  expect(JSON.stringify((await taskOf(api, query, `{"${name}":7}`)).payload)).toBe(`{"to":"all","${name}":7}`);
  const costly = `query ($${name}: Int = 1000) { apps(first: $${name}) { nodes { jobs(first: $${name}) { nodes { id } } } } }`;
  expect((await reply(api, costly)).errors).toMatchObject([{ extensions: { code: "LIMIT_EXCEEDED" } }]);
});

test.each([
  ["an argument", 'query ($v: String = "shop") { app(name: $v) { id } }'],
  ["a list", `mutation ($v: TaskInput = {}) { ${enqueue("$v")} }`],
  [
    "a field",
    'mutation ($v: JSON = 1) { publishMessages(app: "shop", messages: [{ topic: "t", payload: $v }]) { dropped } }',
  ],
  ["a directive at the root", "query ($v: Boolean = true) { viewer @include(if: $v) { role } }"],
  ["a directive further down", "query ($v: Boolean = true) { viewer { role @skip(if: $v) } }"],
])("null for a variable with a default is bad input in %s that cannot be null", async (_, query) => {
  expect((await reply(await shop(), query, '{"v":null}')).errors).toMatchObject([
    { message: expect.stringContaining("null"), extensions: { code: "BAD_USER_INPUT" } },
  ]);
});
