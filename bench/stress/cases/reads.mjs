import { check, medianOf, text, times } from "../api.mjs";
import { copyLastRow } from "../copy-rows.mjs";

const keyed = (count) => times(count, (n) => ({ key: `key-${n}` }));

async function fillWithPayloads(api, count, kilobytes) {
  await api.apply({ jobs: [{ name: "large", input: { payload: text(kilobytes) } }] });
  await api.enqueue("large", keyed(count));
}

export const repeatedKeys = {
  size: 1000,
  fill: (api, size) => fillWithPayloads(api, size, 250),
  run: (api, size) => medianOf(5, () => api.enqueue("large", keyed(size))),
};

export const listedIds = {
  size: 1000,
  fill: (api, size) => fillWithPayloads(api, size, 40),
  run: (api, size) =>
    medianOf(5, async () => {
      const { nodes } = await api.one(`{ tasks(first: ${size}) { nodes { id } } }`);
      check("tasks", nodes.length, size);
    }),
};

export const quietJob = {
  size: 500_000,
  async fill(api, size) {
    const jobs = ["quiet", "noisy"];
    await api.apply({ jobs: jobs.map((name) => ({ name, input: { maxRetries: 0 } })) });
    const workerId = await api.connect();
    for (const job of jobs) {
      await api.enqueue(job, [{}]);
      await api.report(await api.claim({ workerId, jobs: [job] }), "FAILED");
    }
    await copyLastRow(api.database, "attempts", size - 2);
    // Out of the way of the ids that the bystanders' claims will reserve.
    await api.database.run("UPDATE attempts SET id = id + 1000000000000");
  },
  run: (api) =>
    medianOf(50, async () => {
      const { nodes } = await api.one(`{ attempts(filter: { job: "quiet", outcomes: [FAILED] }) { nodes { id } } }`);
      check("attempts", nodes.length, 1);
    }),
};

export const rareSearch = {
  // A tenth of this is still more than SQLite caches. Rows in its cache are tried in some 60% of the time.
  size: 2_500_000,
  async fill(api, size) {
    await api.apply({ jobs: [{ name: "keyed", input: {} }] });
    await api.enqueue("keyed", [{ key: "needle" }, { key: "key" }]);
    await copyLastRow(api.database, "tasks", size - 2, (rows) => ({ task_key: `CONCAT('key-${rows}-', id)` }));
  },
  run: (api) =>
    medianOf(3, async () => {
      const { nodes } = await api.one(`{ tasks(filter: { app: "stress", search: "NEEDLE" }) { nodes { id } } }`);
      check("tasks", nodes.length, 1);
    }),
};
