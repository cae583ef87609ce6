import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "./load/api.mjs";
import { APP } from "./load/definitions.mjs";
import { untilTrue } from "./waiting.mjs";

/** Far enough for the alert. Every slot in it fires and has to run, so a day would take hours. */
const AHEAD_MS = 100_000;
const FOR_MS = 3000;

const NOW = `mutation ($id: ID!) { heartbeat(workerId: $id) { now } }`;
const CONNECT = `mutation { connectWorker(input: { app: "${APP}", instance: "clock" }) { id } }`;
const ALERTS = `{ alerts(filter: { kinds: [CLOCK_JUMPED], open: true }) { nodes { subject { id } } } }`;
const REWIND = `mutation ($id: ID!) { rewindApp(id: $id) { id } }`;
const LAST_IDS = "SELECT (SELECT MAX(id) FROM runs) AS runs, (SELECT MAX(id) FROM tasks) AS tasks";

/**
 * Sets the database's clock ahead and back, waits for the alert, and rewinds the app as an operator would.
 * It notes in `fault` what the checker needs in order to tell which slots fired early.
 */
export async function jumpClock(cluster, _random, fault) {
  const apis = cluster.gateways.map((_, number) => connect(cluster, number, 30));
  const [api] = apis;
  const { id } = await api.call(CONNECT);
  const isRight = async (each) => Date.parse((await each.call(NOW, { id })).now) < Date.now() + AHEAD_MS / 2;
  const lastIds = async () => (await cluster.database.query(LAST_IDS))[0];

  Object.assign(fault, { aheadMs: AHEAD_MS, idsBefore: await lastIds() });
  await cluster.shiftClock(AHEAD_MS);
  await sleep(FOR_MS);
  await cluster.shiftClock(0);
  await untilTrue(async () => (await Promise.all(apis.map(isRight))).every(Boolean));
  const alert = await untilTrue(async () => (await api.call(ALERTS)).nodes[0]);
  fault.rewindAskedAt = Date.now();
  if (alert) await api.call(REWIND, { id: alert.subject.id });
  // Not sooner: a transaction that began under the wrong clock may be open until the rewind has waited for its locks.
  fault.idsAfter = await lastIds();
  return Boolean(alert);
}
