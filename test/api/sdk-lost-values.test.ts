import { createClient } from "../../src/worker";
import { ADMIN_KEY, afterTest, startGateway } from "../support/gateway";
import { startReceiver } from "../support/receiver";
import { afterAttempt, startWorker } from "../support/sdk";

const LOST: [value: unknown, name: string][] = [
  [NaN, "NaN"],
  [-Infinity, "-Infinity"],
  [new Date(NaN), "an invalid Date"],
  [new Map([[1, 2]]), "a Map"],
  [new Set([1]), "a Set"],
  [Object.assign(new Error("Lost"), { code: 1 }), "an Error"],
  [Promise.resolve(1), "a Promise"],
  [/a/, "a RegExp"],
  [new URLSearchParams("a=1"), "a URLSearchParams"],
  [() => 1, "a function"],
];
const RESULT = "state output logs { nodes { level message } } lastAttempt { error { code message } }";

test("a message that JSON would change fails its task, and such an output is kept with a warning", async () => {
  const gateway = await startGateway();
  const fine = { at: new Date(0), none: null, gone: undefined, empty: {}, method() {}, own: { toJSON: () => 1 } };
  await startWorker(gateway, {
    jobs: {
      publish: { run: ({ payload, publish }) => publish("rows", { a: { b: 1 }, rows: [1, LOST[payload.at]![0]] }) },
      output: { run: () => ({ done: 3, mean: 0 / 0, rows: [{ tags: new Set([1]) }], all: Array(5).fill(Infinity) }) },
      fine: { run: ({ publish }) => (publish("rows", fine), fine) },
    },
  });
  const attempt = async (job: string, payload = {}) =>
    afterAttempt(gateway, (await gateway.enqueue(job, [{ payload }]))[0]!, RESULT);

  for (const [at, [, name]] of LOST.entries()) {
    const error = { code: "BAD_PUBLISH", message: expect.stringContaining(`payload.rows.1 is ${name},`) };
    expect(await attempt("publish", { at })).toMatchObject({ state: "FAILED", lastAttempt: { error } });
  }
  const message = expect.stringMatching(/: mean is NaN, rows.0.tags is a Set, all.0 is Infinity, .* and 2 more\./);
  expect(await attempt("output")).toMatchObject({
    state: "SUCCEEDED",
    output: { done: 3, mean: null },
    logs: { nodes: [{ level: "WARN", message }] },
  });
  expect(await attempt("fine")).toMatchObject({ output: JSON.parse(JSON.stringify(fine)), logs: { nodes: [] } });
});

test("a job's payload that JSON would change is refused at the start", async () => {
  const jobs = { a: { payload: { ids: new Set([1]) }, run() {} } };
  await expect(startWorker(await startGateway(), { jobs })).rejects.toThrow("payload.ids is a Set");
});

test("the client sends a BigInt as a number with all its digits, and nothing that JSON would change", async () => {
  const receiver = await startReceiver();
  receiver.answer = (response) => response.end('{"data":{}}');
  const client = createClient({ url: receiver.url, key: ADMIN_KEY });
  afterTest(client.close);
  await client.request("{ a }", { id: 123456789012345678901n, list: [-1n] });
  await expect(client.request("{ a }", { payload: { mean: NaN } })).rejects.toThrow("variables.payload.mean is NaN");
  expect(receiver.requests.map(({ body }) => body)).toEqual([
    '{"query":"{ a }","variables":{"id":123456789012345678901,"list":[-1]}}',
  ]);
});
