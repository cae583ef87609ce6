import { startGateway } from "../support/gateway";

const APPLY = `mutation ($input: DefinitionsInput!) { applyDefinitions(app: "shop", input: $input) { __typename } }`;

it.each([
  [{ priority: 12345678901234567890123n }, "cannot hold. It is at input.jobs[1].input.priority."],
  [{ prority: 1 }, " It is at input.jobs[1].input."],
])("says which item of a list is at fault: %#", async (input, ending) => {
  const api = await startGateway();

  const { errors } = await api.gateway.execute(APPLY, { input: { jobs: [{ name: "a" }, { name: "b", input }] } });

  expect(errors?.[0]?.message.slice(-ending.length)).toBe(ending);
});

it("tells a worker with an empty instance name to give one", async () => {
  const api = await startGateway();

  const refusal = await api.refusal(`mutation { connectWorker(input: { app: "shop", instance: "" }) { id } }`);

  expect(refusal).toMatchObject({ field: "instance", message: expect.stringContaining("Give this process a name") });
});
