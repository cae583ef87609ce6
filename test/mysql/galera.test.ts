import { hasGalera, startGaleraNode } from "../support/galera";
import { afterTest, startGateway } from "../support/gateway";
import { addDatabase } from "../support/own-server";

const withGalera = hasGalera() ? test : test.skip;

withGalera("every id is its row's, before and after a second Galera node joins", async () => {
  const first = await startGaleraNode();
  afterTest(() => first.remove());
  const name = await addDatabase(first);
  const api = await startGateway({ database: `${first.url}/${name}` });
  await api.createJob("mail");
  await api.createJob("read", { mode: "MESSAGE", topic: "orders", batchSize: 1 });

  async function work(round: string) {
    const keys = [0, 1, 2, 3, 4, 5].map((at) => `${round}-${at}`);
    const ids = await api.enqueue(
      "mail",
      keys.map((key) => ({ key })),
    );
    await api.data("mutation ($id: ID!) { cancelTasks(ids: [$id]) { count } }", { id: ids[2] });
    const leases = await api.claim("mail");
    await api.reportEach(leases.map(({ token, task }) => ({ token, outcome: "SUCCEEDED", output: task.key })));
    expect(await Promise.all(ids.map((id) => api.read(id, "key state output")))).toEqual(
      keys.map((key, at) =>
        at === 2 ? { key, state: "CANCELLED", output: null } : { key, state: "SUCCEEDED", output: key },
      ),
    );

    await api.publish(keys.map((payload) => ({ topic: "orders", payload })));
    const batches = await api.claim("read");
    expect(batches.map(({ task }) => task.messages[0].payload)).toEqual(keys);
    expect((await api.report(batches)).map(({ status }) => status)).toEqual(keys.map(() => "ACCEPTED"));
    return Number(ids[1]!.slice("task_".length)) - Number(ids[0]!.slice("task_".length));
  }

  expect(await work("alone")).toBe(1);
  const second = await startGaleraNode(first);
  afterTest(() => second.remove());
  expect(await work("together")).toBe(2);
  const copied = await second.query("SET wsrep_sync_wait = 1", `SELECT COUNT(*) AS tasks FROM ${name}.tasks`);
  expect(copied).toEqual([{ tasks: 24 }]);
  // A node that is killed would take the other's quorum with it.
  await api.gateway.close();
});
