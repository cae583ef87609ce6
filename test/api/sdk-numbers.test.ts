import { createClient } from "../../src/worker";
import { ADMIN_KEY, afterTest, startGateway } from "../support/gateway";
import { sendText } from "../support/raw-text";
import { enqueueJson, startWorker, succeeded } from "../support/sdk";

const ID = 1234567890123456789n;

test("a long number reaches a handler as text in a payload, params, inputs and messages, and a BigInt leaves as a number", async () => {
  const gateway = await startGateway();
  const seen: Record<string, unknown> = {};
  await startWorker(gateway, {
    jobs: {
      plain: { payload: { fixed: ID }, run: ({ payload }) => void (seen.payload = payload) },
      first: { run: ({ publish }) => (publish("ids", [ID]), { id: -ID, small: 7n }) },
      second: { run: ({ payload, inputs }) => void Object.assign(seen, { params: payload, inputs }) },
      reader: { mode: "MESSAGE", topic: "ids", run: ({ messages }) => void (seen.message = messages[0].payload) },
    },
  });
  await enqueueJson(gateway, "plain", '{"list":[1e400,0.1234567890123456789,9007199254740991,0.10000000000000001]}');
  const id = await gateway.createSchedule("chain", { steps: ["first", "second"].map((job) => ({ name: job, job })) });
  const client = createClient({ url: gateway.url, key: ADMIN_KEY });
  afterTest(client.close);
  const trigger = `mutation ($id: ID!, $input: RunInput) { triggerSchedule(id: $id, input: $input) { params } }`;
  const triggered = await client.request(trigger, { id, input: { params: { id: ID } } });
  await succeeded(gateway, 4);

  expect(triggered).toEqual({ triggerSchedule: { params: { id: `${ID}` } } });
  expect(seen).toEqual({
    payload: { fixed: `${ID}`, list: ["1e400", "0.1234567890123456789", 9007199254740991, 0.1] },
    params: { id: `${ID}` },
    inputs: { first: { id: `-${ID}`, small: 7 } },
    message: [`${ID}`],
  });
  const stored = await sendText("POST", gateway, "{ runs { nodes { params steps { task { output } } } } }");
  expect(stored).toContain(`"params":{"id":${ID}},"steps":[{"task":{"output":{"id":-${ID},"small":7}}}`);
});
