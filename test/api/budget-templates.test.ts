import { at, HOUR, startGateway } from "../support/gateway";
import { trafficOf } from "../support/traffic";

it("counts the templates of a payload against the budget of a catch-up", async () => {
  const api = await startGateway();
  const payload = Array.from({ length: 400 }, (_, n) => `{dt-${n}d:dd}`);
  const input = { mode: "DATA", stepSeconds: 3600, startsAt: at(-200 * HOUR), payload };

  const { result: id, transactions } = await trafficOf(api, () => api.createJob("days", input));

  expect(await api.read(id, "taskCounts { pending }")).toEqual({ taskCounts: { pending: 200 } });
  const cutting = transactions.filter(({ statements }) => /INSERT INTO tasks/.test(statements.join()));
  expect(cutting.length).toBeGreaterThanOrEqual(4);
});
