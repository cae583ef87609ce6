import { afterTest, startGateway } from "../support/gateway";

it.each(["workers", "jobs"])("enqueues without waiting for the row in %s that a waiting claim needs", async (table) => {
  const api = await startGateway();
  await api.createJob("mail", { maxConcurrency: 5 });
  const { leases } = await api.waitingClaim("mail");
  const holder = await api.database.connect();
  afterTest(() => holder.close());
  await holder.query("BEGIN");
  await holder.query(`SELECT * FROM ${table} FOR UPDATE`);

  const [id] = await api.enqueue("mail");
  expect(await api.read(id!, "state")).toEqual({ state: "PENDING" });
  await holder.query("COMMIT");
  expect(await leases).toMatchObject([{ attempt: 1, task: { id } }]);
});
