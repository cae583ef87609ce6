// Another team on the same gateway: a schedule that fires every second, and a long task that lives on its heartbeats.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, createWorker } from "../../dist/worker/index.js";

const LEASE_SECONDS = 3;
/** A slot whose task has not reached its handler by then counts as missed. */
const LATEST_MS = 2000;

const { url, key } = JSON.parse(process.argv[2]);
const { request } = createClient({ url, key });
const lateness = new Map();
let attempts = 0;

const jobs = {
  tick: { run: ({ scheduledFor }) => void lateness.set(scheduledFor.getTime(), Date.now() - scheduledFor) },
  hold: { leaseSeconds: LEASE_SECONDS, run: ({ signal }) => (attempts++, once(signal, "abort")) },
};
await createWorker({ url, key, app: "bystander", jobs, handleSignals: false }).start();
const { enqueueTasks } = await request(`mutation {
  enqueueTasks(app: "bystander", job: "hold", tasks: [{}]) { id }
  createSchedule(app: "bystander", name: "tick", input: {
    cron: "* * * * * *", overlap: ALLOW, steps: [{ name: "tick", job: "tick" }] }) { id } }`);
while (lateness.size === 0 || attempts === 0) await sleep(20);
process.send({ ready: true });

await once(process, "message");
const until = Date.now();
const slots = [];
for (let slot = Math.min(...lateness.keys()); slot < until + 1000; slot += 1000) slots.push(slot);
while (!lateness.has(slots.at(-1)) && Date.now() < slots.at(-1) + LATEST_MS) await sleep(20);

const { task } = await request("query ($id: ID!) { task(id: $id) { errorCount } }", enqueueTasks[0]);
const late = slots.filter((slot) => !(lateness.get(slot) <= LATEST_MS));
const missed = [
  ...(late.length > 0 ? [`${late.length} of ${slots.length} slots missed`] : []),
  ...(task.errorCount > 0 ? ["a lease was lost"] : []),
];
process.send({ seen: { missed, lateMs: Math.max(...lateness.values()) } });
