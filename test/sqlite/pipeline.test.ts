import { startGateway } from "../support/gateway";
import { codeOf, sendOver, TRANSPORTS } from "../support/transports";

const mockCalls = { parse: 0, validate: 0 };
jest.mock("graphql", () => {
  const graphql = jest.requireActual("graphql");
  return {
    ...graphql,
    parse(text: any, ...rest: unknown[]) {
      if (String(text).includes("Marked")) mockCalls.parse++;
      return graphql.parse(text, ...rest);
    },
    validate(schema: unknown, document: any, ...rest: unknown[]) {
      if (document.loc.source.body.includes("Marked")) mockCalls.validate++;
      return graphql.validate(schema, document, ...rest);
    },
  };
});

test("a document is parsed and validated once, whichever transports bring it", async () => {
  const api = await startGateway();
  const query = "query Marked { viewer { role } }";
  const reply = { data: { viewer: { role: "ADMIN" } } };
  for (const transport of TRANSPORTS) expect(await sendOver(transport, api, query)).toEqual(reply);
  expect(await api.gateway.execute(query)).toEqual(reply);
  expect(mockCalls).toEqual({ parse: 1, validate: 1 });
});

test("a field's error is the same on every transport, before and after its operation is compiled", async () => {
  const api = await startGateway();
  const query = 'mutation { deleteApp(id: "app_9") }';
  const first = await sendOver("HTTP", api, query);
  expect(first.errors).toMatchObject([{ path: ["deleteApp"], extensions: { code: "NOT_FOUND", field: "id" } }]);
  for (const transport of [...TRANSPORTS, ...TRANSPORTS]) expect(await sendOver(transport, api, query)).toEqual(first);
});

test("HTTP's status says whether the operation was executed", async () => {
  const { url, key } = await startGateway();
  const send = async (body: object, authorization = `Bearer ${key}`) => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    return `${response.status} ${codeOf((await response.json()) as any)}`;
  };
  expect({
    syntax: await send({ query: "{" }),
    invalid: await send({ query: "{ nothing }" }),
    unnamed: await send({ query: "query A { __typename } query B { __typename }" }),
    variable: await send({ query: "query ($id: ID!) { task(id: $id) { id } }" }),
    subscription: await send({ query: "subscription { taskUpdated { cursor } }" }),
    costly: await send({ query: "{ jobs(first: 1000) { nodes { tasks(first: 1000) { nodes { id } } } } }" }),
    noKey: await send({ query: "{ viewer { role } }" }, ""),
    field: await send({ query: '{ task(id: "job_1") { id } }' }),
  }).toEqual({
    syntax: "400 BAD_USER_INPUT",
    invalid: "400 BAD_USER_INPUT",
    unnamed: "400 BAD_USER_INPUT",
    variable: "400 BAD_USER_INPUT",
    subscription: "400 BAD_USER_INPUT",
    costly: "400 LIMIT_EXCEEDED",
    noKey: "401 UNAUTHENTICATED",
    field: "200 BAD_USER_INPUT",
  });
});
