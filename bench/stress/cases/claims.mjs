import { createWorker } from "../../../dist/worker/index.js";
import { KEY } from "../../systems/tickgate.mjs";
import { timed } from "../../workload.mjs";
import { check, medianOf, times, until } from "../api.mjs";

const CONSUMER = { mode: "MESSAGE", topic: "topic" };
const namesOf = (count) => times(count, (n) => `job-${n}`);
const declare = (api, count, input) => api.apply({ jobs: namesOf(count).map((name) => ({ name, input })) });

export const readings = {
  size: 1000,
  async fill(api, size) {
    await declare(api, 1, CONSUMER);
    const payload = times(3000, (n) => ((n * 7) % 900) / 10);
    await api.publish(size, payload, 100);
  },
  async run(api, size) {
    let handled = 0;
    const jobs = { "job-0": { ...CONSUMER, run: ({ messages }) => void (handled += messages.length) } };
    const worker = createWorker({ url: api.url, key: KEY, app: "stress", jobs, handleSignals: false });
    const ms = await timed(() => worker.start().then(() => until(() => handled >= size)));
    await worker.stop();
    check("messages handled", handled, size);
    return ms;
  },
};

export const consumers = {
  size: 10_000,
  async fill(api, size) {
    await declare(api, 50, CONSUMER);
    await api.publish(size, 1, 200);
  },
  async run(api) {
    const claim = { workerId: await api.connect(), jobs: namesOf(50), limit: 100 };
    return timed(async () => check("claims with leases", Math.sign((await api.claim(claim)).length), 1));
  },
};

export const idleJobs = {
  size: 2000,
  timeGrowth: 5,
  fill: (api, size) => declare(api, size, {}),
  async run(api, size) {
    const claim = { workerId: await api.connect(), jobs: namesOf(size), limit: 100 };
    return medianOf(150, () => api.claim(claim));
  },
};

export const cappedJobs = {
  size: 2000,
  async fill(api, size) {
    await declare(api, size, { maxConcurrency: 1, leaseSeconds: 600 });
    for (const name of namesOf(size)) await api.enqueue(name, [{}, {}]);
  },
  async run(api, size) {
    const claim = { workerId: await api.connect(), jobs: namesOf(size), limit: 1 };
    return medianOf(Math.min(size, 150), async () => check("leases", (await api.claim(claim)).length, 1));
  },
};

export const waitingClaims = {
  size: 500,
  fill: (api) => declare(api, 2, {}),
  async run(api, size) {
    const claims = [];
    for (let n = 0; n < size; n++)
      claims.push(api.claim({ workerId: await api.connect(`worker-${n}`), jobs: ["job-0"], waitSeconds: 50 }));
    await until(async () => (await api.metric("waiting_claims")) > size);
    const { id } = await api.job("job-1", "id");
    const edit = "mutation ($id: ID!, $input: JobInput!) { updateJob(id: $id, input: $input) { id } }";
    const ms = await medianOf(50, (priority) => api.one(edit, { id, input: { priority } }));
    await api.enqueue("job-0", Array(size).fill({}));
    check("leases", (await Promise.all(claims)).flat().length, size);
    return ms;
  },
};
