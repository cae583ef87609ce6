import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../report.mjs";
import { KEY } from "../systems/tickgate.mjs";
import { timed } from "../workload.mjs";

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
export const text = (kilobytes) => ({ text: "x".repeat(kilobytes * 1000) });

/** The median time of some work that is quick and can be repeated. */
export async function medianOf(count, work) {
  const samples = [];
  while (samples.length < count) samples.push(await timed(() => work(samples.length)));
  return percentile(samples, 0.5);
}

export async function until(isTrue) {
  while (!(await isTrue())) await sleep(20);
}

export function check(what, actual, expected) {
  if (actual !== expected) throw new Error(`Expected ${expected} ${what}, but there are ${actual}`);
}

/** The calls that the cases share, in the app "stress". */
export class Api {
  constructor({ url }, { request }, database) {
    Object.assign(this, { url, request, database });
  }

  async one(query, variables) {
    return Object.values(await this.request(query, variables))[0];
  }

  apply(input, selection = "name") {
    const query = `mutation ($input: DefinitionsInput!) { applyDefinitions(app: "stress", input: $input) { changes { ${selection} } } }`;
    return this.one(query, { input });
  }

  async job(name, selection) {
    const query = `query ($name: String!) { app(name: "stress") { job(name: $name) { ${selection} } } }`;
    return (await this.one(query, { name })).job;
  }

  enqueue(job, tasks) {
    const query = `mutation ($job: String!, $tasks: [TaskInput!]!) { enqueueTasks(app: "stress", job: $job, tasks: $tasks) { id } }`;
    return this.one(query, { job, tasks });
  }

  async publish(count, payload, perCall = 1000) {
    const query = `mutation ($messages: [MessageInput!]!) { publishMessages(app: "stress", messages: $messages) { published } }`;
    for (let from = 0; from < count; from += perCall)
      await this.one(query, { messages: times(Math.min(perCall, count - from), () => ({ topic: "topic", payload })) });
  }

  async connect(instance = "worker") {
    const query = `mutation ($instance: String!) { connectWorker(input: { app: "stress", instance: $instance }) { id } }`;
    return (await this.one(query, { instance })).id;
  }

  async claim(variables) {
    const query = `mutation ($workerId: ID!, $jobs: [String!], $limit: Int, $waitSeconds: Float) {
      claimTasks(workerId: $workerId, jobs: $jobs, limit: $limit, waitSeconds: $waitSeconds) {
        leases { token task { id payload messages { payload } } } } }`;
    return (await this.one(query, variables)).leases;
  }

  report(leases, outcome) {
    const reports = leases.map(({ token }) => ({ token, outcome }));
    return this.one("mutation ($reports: [TaskReport!]!) { reportTasks(reports: $reports) { status } }", { reports });
  }

  async metric(name) {
    const reply = await fetch(new URL("/metrics", this.url), { headers: { authorization: `Bearer ${KEY}` } });
    return Number(new RegExp(`^tickgate_${name} (\\S+)`, "m").exec(await reply.text())[1]);
  }
}
