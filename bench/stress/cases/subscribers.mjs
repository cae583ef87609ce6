import { createClient } from "graphql-ws";
import WebSocket from "ws";
import { KEY } from "../../systems/tickgate.mjs";
import { timed } from "../../workload.mjs";
import { check, medianOf, times, until } from "../api.mjs";
import { copyLastRow } from "../copy-rows.mjs";

const PER_SOCKET = 100;
const TASKS = `subscription ($job: String, $after: String) { taskUpdated(filter: { job: $job }, after: $after) { taskId } }`;

const connect = ({ url }) =>
  createClient({
    url: url.replace("http", "ws"),
    webSocketImpl: WebSocket,
    connectionParams: { authorization: `Bearer ${KEY}` },
    retryAttempts: 0,
  });

export const farResume = {
  size: 500_000,
  async fill(api, size) {
    await api.apply({ jobs: [{ name: "busy" }, { name: "rare" }] });
    await api.enqueue("busy", [{}]);
    await api.one("{ eventCursor }");
    const { database } = api;
    await copyLastRow(database, "event_batches", size, (rows) => ({ last_event: `last_event + size * ${rows}` }));
    await database.run("UPDATE event_counter SET last_event = (SELECT MAX(last_event) FROM event_batches)");
  },
  async run(api) {
    const [{ id }] = await api.enqueue("rare", [{}]);
    const client = connect(api);
    const events = client.iterate({ query: TASKS, variables: { job: "rare", after: "event_0" } });
    const ms = await timed(async () => check("as the task", (await events.next()).value.data.taskUpdated.taskId, id));
    await client.dispose();
    return ms;
  },
};

export const idleSubscribers = {
  size: 5000,
  fill: (api) => api.apply({ jobs: [{ name: "busy" }] }),
  async run(api, size) {
    const clients = times(Math.ceil(size / PER_SOCKET), () => connect(api));
    const fail = (what) => {
      throw new Error(`A subscriber got ${JSON.stringify(what)}`);
    };
    for (let n = 0; n < size; n++) {
      const request = { query: TASKS, variables: { job: `other-${n}` } };
      clients[n % clients.length].subscribe(request, { next: fail, error: () => {}, complete: () => {} });
    }
    await until(async () => (await api.metric("subscribers")) === size);
    const ms = await medianOf(100, () => api.enqueue("busy", [{}]));
    for (const client of clients) await client.dispose();
    return ms;
  },
};
