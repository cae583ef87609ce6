import { setTimeout as pause } from "node:timers/promises";
import { createGateway, FakeClock, type Gateway, type GatewayOptions } from "../../src";
import type { Engine } from "../../src/engine";
import { parseId } from "../../src/rules";
import { afterTest } from "./cleanup";
import { Client } from "./client";
import type { TestDatabase } from "./database";
import { migratedDatabase } from "./migrated-database";

export { afterTest, Client };
export { engine } from "./database";

export const ADMIN_KEY = "test-admin-key";
/** Where the fake clock starts: a Monday, at noon. */
export const START = "2027-03-01T12:00:00.000Z";
export const APP = "shop";
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

/** The time that lies this many milliseconds after START, as the API writes it. */
export const at = (milliseconds: number) => new Date(Date.parse(START) + milliseconds).toISOString();

const TASK =
  "id key state priority payload inputs step dataTime dataEnd availableAt traceId job { name } run { id } messages { id payload }";

/** The event tail and the check of the database's clock run on real time, whatever a test does. */
const ON_REAL_TIME = /event_counter|last_event IS NULL|(FROM|UPDATE) `?event_batches|^(BEGIN|COMMIT)/;

/** A gateway in this process, on its own database and a fake clock, with the calls that most tests make as its admin. */
export class TestGateway extends Client {
  private defaultWorker?: Promise<string>;

  constructor(
    readonly gateway: Gateway,
    readonly clock: FakeClock,
    readonly database: TestDatabase,
    /** Every SQL statement so far, the background's included. */
    readonly statements: string[],
    /** The errors that it masked or recovered from. One that is left here fails the test, unless it is an outage. */
    readonly faults: any[],
    private readonly options: GatewayOptions,
    private readonly claims?: Engine["claims"],
  ) {
    super(gateway.url, ADMIN_KEY);
  }

  /** Another gateway on the same database and clock. On SQLite, close this one first. */
  another(options: GatewayOptions = {}): Promise<TestGateway> {
    return launch(this.database, this.clock, { ...this.options, ...options });
  }

  /** Stops this gateway, lets the time pass, and starts a new one on the same port. */
  async restart(downtime = 0): Promise<TestGateway> {
    await this.gateway.close();
    await this.clock.advance(downtime);
    const next = await this.another({ port: Number(new URL(this.url).port) });
    next.defaultWorker = this.defaultWorker;
    return next;
  }

  /** How many SQL statements some work costs, and what it returns. */
  async counted<T>(work: () => Promise<T>): Promise<[number, T]> {
    await this.clock.settle();
    const from = this.statements.length;
    const result = await work();
    return [this.statements.slice(from).filter((text) => !ON_REAL_TIME.test(text)).length, result];
  }

  cursor(): Promise<string> {
    return this.one("{ eventCursor }");
  }

  /** Some fields of any node. */
  async read(id: string, fields: string): Promise<any> {
    const type =
      { key: "ApiKey", audit: "AuditEntry", schedulebackfill: "ScheduleBackfill" }[id.split("_")[0]!] ??
      id[0]!.toUpperCase() + id.slice(1, id.indexOf("_"));
    return this.one(`query ($id: ID!) { node(id: $id) { ... on ${type} { ${fields} } } }`, { id });
  }

  /** Calls a mutation that takes just an id, such as cancelRun, and lets the background catch up. */
  async act(mutation: string, id: string, fields = "{ id }"): Promise<any> {
    return this.settled(this.one(`mutation ($id: ID!) { ${mutation}(id: $id) ${fields} }`, { id }));
  }

  private async settled<T>(call: Promise<T>): Promise<T> {
    const result = await call;
    await this.clock.settle();
    return result;
  }

  async createApp(name: string, input = {}): Promise<string> {
    return (
      await this.one("mutation ($name: String!, $input: AppInput) { createApp(name: $name, input: $input) { id } }", {
        name,
        input,
      })
    ).id;
  }

  /** A client with a new key. */
  async withKey(role: string, apps: string[] | null = null, more = {}): Promise<Client & { keyId: string }> {
    const input = { name: `${role.toLowerCase()}-key`, role, apps, ...more };
    const { secret, apiKey } = await this.one(
      "mutation ($input: ApiKeyInput!) { createApiKey(input: $input) { secret apiKey { id } } }",
      { input },
    );
    return Object.assign(this.as(secret), { keyId: apiKey.id });
  }

  async createJob(name: string, input = {}, app = APP): Promise<string> {
    const query =
      "mutation ($app: String!, $name: String!, $input: JobInput) { createJob(app: $app, name: $name, input: $input) { id } }";
    return (await this.settled(this.one(query, { app, name, input }))).id;
  }

  async createSchedule(name: string, input: object, app = APP): Promise<string> {
    const query =
      "mutation ($app: String!, $name: String!, $input: ScheduleInput!) { createSchedule(app: $app, name: $name, input: $input) { id } }";
    return (await this.settled(this.one(query, { app, name, input }))).id;
  }

  /** Edits an app, job or schedule. */
  update(id: string, input: object, fields = "id"): Promise<any> {
    const type = id[0]!.toUpperCase() + id.slice(1, id.indexOf("_"));
    return this.settled(
      this.one(`mutation ($id: ID!, $input: ${type}Input!) { update${type}(id: $id, input: $input) { ${fields} } }`, {
        id,
        input,
      }),
    );
  }

  /** Takes the tasks' inputs, or how many empty ones to add. Returns their ids. */
  async enqueue(job: string, tasks: object[] | number = 1, app = APP): Promise<string[]> {
    const query =
      "mutation ($app: String!, $job: String!, $tasks: [TaskInput!]!) { enqueueTasks(app: $app, job: $job, tasks: $tasks) { id } }";
    const added = await this.one(query, { app, job, tasks: typeof tasks === "number" ? Array(tasks).fill({}) : tasks });
    return added.map((task: any) => task.id);
  }

  publish(messages: object[], app = APP): Promise<{ published: number; dropped: number }> {
    return this.one(
      "mutation ($app: String!, $messages: [MessageInput!]!) { publishMessages(app: $app, messages: $messages) { published dropped } }",
      { app, messages },
    );
  }

  async trigger(id: string, input = {}): Promise<string> {
    return (
      await this.one("mutation ($id: ID!, $input: RunInput) { triggerSchedule(id: $id, input: $input) { id } }", {
        id,
        input,
      })
    ).id;
  }

  async connect(instance: string, more = {}): Promise<string> {
    return (
      await this.one("mutation ($input: WorkerInput!) { connectWorker(input: $input) { id } }", {
        input: { app: APP, instance, ...more },
      })
    ).id;
  }

  /** The worker that `claim` and `heartbeat` use unless given another. */
  worker(): Promise<string> {
    return (this.defaultWorker ??= this.connect("worker", { host: "box", pid: 4242 }));
  }

  /** Claims up to 100 tasks, unless `args` say otherwise. */
  async claim(jobs: string | string[] | null, args: Record<string, unknown> = {}, taskFields = TASK): Promise<any[]> {
    const query = `mutation ($workerId: ID!, $jobs: [String!], $handlers: [String!], $limit: Int, $waitSeconds: Float, $claimKey: String,
        $ahead: Int, $quickHandlers: [String!]) {
      claimTasks(workerId: $workerId, jobs: $jobs, handlers: $handlers, limit: $limit, waitSeconds: $waitSeconds, claimKey: $claimKey,
          ahead: $ahead, quickHandlers: $quickHandlers) {
        leases { token attempt expiresAt task { ${taskFields} } } } }`;
    return (await this.one(query, { jobs, limit: 100, ...args, workerId: args.workerId ?? (await this.worker()) }))
      .leases;
  }

  /** Resolves once a claim has looked for work, and waits. Its result is wrapped, so that it can be awaited later. */
  async waitingClaim(jobs: string | string[], args: Record<string, any> = {}): Promise<{ leases: Promise<any[]> }> {
    const waiting = (await this.metric("tickgate_waiting_claims"))!;
    const workerId = parseId("worker", args.workerId ?? (await this.worker()));
    // Reading the cursor makes the gateway catch up, so that no earlier event wakes the claim.
    await this.cursor();
    const leases = this.claim(jobs, { waitSeconds: 50, ...args });
    await eventually(async () => (await this.metric("tickgate_waiting_claims"))! > waiting);
    // The metric counts a claim from before its first look. A heartbeat queues behind a look that has begun, for the
    // case that it is another claim of this worker that sleeps.
    await eventually(() => this.claims!.isAsleep(workerId));
    await this.heartbeat([], args.workerId);
    return { leases };
  }

  async heartbeat(
    leases: object[] = [],
    workerId?: string,
  ): Promise<{ enabled: boolean; stop: string[]; now: string }> {
    const query =
      "mutation ($workerId: ID!, $leases: [LeaseProgress!]) { heartbeat(workerId: $workerId, leases: $leases) { enabled stop now } }";
    return this.one(query, { workerId: workerId ?? (await this.worker()), leases });
  }

  /** Sends the same report for each lease: a success, unless `report` says otherwise. */
  report(leases: { token: string } | { token: string }[], report: object = {}): Promise<any[]> {
    return this.reportEach([leases].flat().map(({ token }) => ({ token, outcome: "SUCCEEDED", ...report })));
  }

  fail(leases: { token: string } | { token: string }[], report: object = {}): Promise<any[]> {
    return this.report(leases, { outcome: "FAILED", error: { code: "BOOM", message: "It broke." }, ...report });
  }

  reportEach(reports: object[]): Promise<any[]> {
    return this.one(
      "mutation ($reports: [TaskReport!]!) { reportTasks(reports: $reports) { status taskState message } }",
      { reports },
    );
  }

  /** The value of one line of /metrics, such as "tickgate_waiting_claims". */
  async metric(series: string): Promise<number | undefined> {
    const text = await (
      await fetch(new URL("/metrics", this.url), { headers: { authorization: `Bearer ${ADMIN_KEY}` } })
    ).text();
    const line = text.split("\n").find((candidate) => candidate.startsWith(`${series} `));
    return line === undefined ? undefined : Number(line.slice(series.length));
  }
}

/** Asks again, after ever longer pauses, until the answer is truthy: for the few things that no event announces. */
export async function eventually<T>(ask: () => Promise<T> | T, withinMs = 60_000): Promise<NonNullable<T>> {
  for (const began = performance.now(); performance.now() - began < withinMs;) {
    const answer = await ask();
    if (answer) return answer;
    await pause(Math.min(2 + (performance.now() - began) / 4, 50));
  }
  throw new Error(`Never came true: ${ask}`);
}

async function launch(database: TestDatabase, clock: FakeClock, options: GatewayOptions): Promise<TestGateway> {
  const statements: string[] = [];
  const faults: any[] = [];
  const joining = jest.spyOn(clock.workers, "join");
  const gateway = await createGateway({
    database: database.url,
    port: 0,
    adminKey: ADMIN_KEY,
    logLevel: "silent",
    clock,
    onStatement: (statement) => statements.push(statement.slice(0, 2000)),
    onFault: (error) => faults.push(error),
    ...options,
  });
  afterTest(async () => {
    await gateway.close();
    const unexpected = faults.find((fault) => fault.code !== "UNAVAILABLE");
    if (unexpected) throw unexpected;
  });
  await clock.settle();
  const [, { claims }] = joining.mock.calls.findLast(([port]) => port === Number(new URL(gateway.url).port))!;
  return new TestGateway(gateway, clock, database, statements, faults, { ...options, port: 0 }, claims);
}

/** Starts a gateway on a new database that has the app "shop". All is removed when the test ends. */
export async function startGateway(
  options: GatewayOptions = {},
  // Most tests hold handlers and calls back on purpose, so their clock waits for no worker.
  clock = new FakeClock(START, { handlerWaitMs: 0 }),
): Promise<TestGateway> {
  const database = await migratedDatabase();
  afterTest(() => database.drop());
  const gateway = await launch(database, clock, options);
  await gateway.createApp(APP);
  return gateway;
}
