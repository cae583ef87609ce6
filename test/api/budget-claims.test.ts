import { eventually, startGateway } from "../support/gateway";
import { MB, trafficOf } from "../support/traffic";

const names = (count: number, prefix = "job") => Array.from({ length: count }, (_, n) => `${prefix}-${n}`);
const looks = (statements: string[]) => statements.filter((text) => /CONCAT\(place/.test(text)).length;

describe("a claim", () => {
  it("delivers every lease that it grants, also for payloads of many short numbers", async () => {
    const api = await startGateway();
    await api.createJob("store", { mode: "MESSAGE", topic: "readings" });
    const readings = Array.from({ length: 3000 }, (_, n) => (n % 90) + 0.5);
    for (let call = 0; call < 2; call++) await api.publish(Array(200).fill({ topic: "readings", payload: readings }));

    const first = await api.claim("store", { limit: 10 });
    const second = await api.claim("store", { limit: 10 });
    expect([first.length, second.length]).toEqual([2, 2]);
    expect(second[1].task.messages[99].payload).toEqual(readings);
  });

  it("cuts only the batches that it hands out, and its jobs take turns", async () => {
    const api = await startGateway();
    const input = { mode: "MESSAGE", topic: "orders", batchSize: 10 };
    await api.connect("declarer", { jobs: names(20).map((name) => ({ name, input })) });
    await api.publish(Array(500).fill({ topic: "orders", payload: 1 }));
    await api.worker();

    const { result, rowsRead } = await trafficOf(api, () => api.claim(names(20), { limit: 40 }, "job { name }"));
    expect(result.map(({ task }) => task.job.name).sort()).toEqual([...names(20), ...names(20)].sort());
    expect(await api.one("{ tasks { totalCount } }")).toEqual({ totalCount: 40 });
    expect(rowsRead).toBeLessThan(2 * 40 * 10);
  });

  it("fills its limit from a busy topic before it turns to a lower priority", async () => {
    const api = await startGateway();
    await api.createJob("quiet", { mode: "MESSAGE", topic: "few", batchSize: 1 });
    await api.createJob("busy", { mode: "MESSAGE", topic: "many", batchSize: 1 });
    await api.createJob("low", { priority: 1 });
    await api.enqueue("low", 5);
    await api.publish([{ topic: "few", payload: 0 }, ...Array(30).fill({ topic: "many", payload: 0 })]);

    const leases = await api.claim(["quiet", "busy", "low"], { limit: 20 }, "job { name }");
    expect(leases.map(({ task }) => task.job.name).sort()).toEqual([...Array(19).fill("busy"), "quiet"]);
  });

  it("serves tasks and messages of one priority by their age", async () => {
    const api = await startGateway();
    await api.createJob("plain");
    await api.createJob("consumer", { mode: "MESSAGE", topic: "news" });
    await api.enqueue("plain");
    await api.clock.advance(1);
    await api.publish([{ topic: "news", payload: 0 }]);
    await api.clock.advance(1);
    await api.enqueue("plain");

    const next = async () => (await api.claim(["plain", "consumer"], { limit: 1 }))[0].task.job.name;
    expect([await next(), await next(), await next()]).toEqual(["plain", "consumer", "plain"]);
  });

  it("costs the same few short statements for 2,000 idle jobs as for 20, and reads by its limit when all are busy", async () => {
    const api = await startGateway();
    const input = { handler: "same", mode: "MESSAGE", topic: "all", maxConcurrency: 1 };
    await api.connect("declarer", { jobs: names(2000).map((name) => ({ name, input })) });
    await api.worker();
    const [few] = await api.counted(() => api.claim(names(20)));
    const [many] = await api.counted(() => api.claim(names(2000)));
    expect(many).toBe(few);
    expect((await trafficOf(api, () => api.claim(null, { handlers: ["same"] }))).bytesSent).toBeLessThan(5000);

    await api.publish(Array(5).fill({ topic: "all", payload: 1 }));
    const busy = await trafficOf(api, () => api.claim(null, { handlers: ["same"], limit: 10 }, "id"));
    expect(busy.result).toHaveLength(10);
    expect(busy.statements.filter((text) => /UNION/.test(text))).toHaveLength(1);
    expect(busy.bytesSent).toBeLessThan(0.1 * MB);
  });
});

describe("waiting claims", () => {
  async function wait(count: number, args: object) {
    const api = await startGateway();
    const [served, other] = [await api.createJob("served", { handler: "mail" }), await api.createJob("other")];
    const workerIds = await Promise.all(names(count, "worker").map((name) => api.connect(name)));
    const before = looks(api.statements);
    const claims = workerIds.map((workerId) => api.claim(null, { workerId, waitSeconds: 50, ...args }));
    await eventually(() => looks(api.statements) === before + count);
    /** Enqueues for a job, and waits until a claim has the task: by then every wake-up from before has been answered. */
    const handOut = async (job: string) => {
      await api.enqueue(job);
      return Promise.race(claims);
    };
    const finish = () => api.clock.advance(50_000).then(() => Promise.all(claims));
    return { api, served, other, handOut, finish };
  }

  it.each([
    ["another job is edited", ({ api, other }: any) => api.update(other, { priority: 1 })],
    ["their own job is edited", ({ api, served }: any) => api.update(served, { priority: 1 })],
    ["a worker of a new version connects", ({ api }: any) => api.connect("new", { version: "2" })],
  ])("do not all look again when %s", async (_, change) => {
    const world = await wait(30, { jobs: ["served"] });
    const { statements, result } = await trafficOf(world.api, async () => {
      await change(world);
      return world.handOut("served");
    });
    expect(result).toHaveLength(1);
    // Those that were still in their first look may look once more.
    expect(looks(statements)).toBeLessThan(15);
    await world.finish();
  });

  it("take the work of a job that is created, or given their handler, while they wait", async () => {
    const { api, other, finish } = await wait(3, { handlers: ["mail"], limit: 1 });
    await api.enqueue("other");
    await api.update(other, { handler: "mail" });
    await api.createJob("late", { handler: "mail" });
    await api.enqueue("late", 2);
    await eventually(async () => (await api.metric("tickgate_waiting_claims")) === 0);
    expect((await finish()).map(([lease]) => lease.task.job.name).sort()).toEqual(["late", "late", "other"]);
  });
});
