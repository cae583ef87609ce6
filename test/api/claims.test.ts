import { at, eventually, MINUTE, SECOND, startGateway } from "../support/gateway";

const idsOf = (leases: any[]) => leases.map((lease) => lease.task.id);

describe("claimTasks", () => {
  it("hands out the highest priority first, then the oldest, across the jobs named", async () => {
    const api = await startGateway();
    await api.createJob("mail");
    await api.createJob("urgent", { priority: 900 });
    await api.createJob("unnamed", { priority: 999 });
    const [older, low] = await api.enqueue("mail", [{}, { priority: 0 }]);
    const [urgent, newer] = await api.enqueue("urgent", [{}, { priority: 50 }]);
    const [top] = await api.enqueue("mail", [{ priority: 999 }]);
    await api.enqueue("unnamed");

    expect(idsOf(await api.claim(["mail", "urgent"], { limit: null }))).toEqual([top]);
    expect(idsOf(await api.claim(["mail", "urgent"], { limit: 2 }))).toEqual([urgent, older]);
    expect(idsOf(await api.claim(["mail", "urgent"]))).toEqual([newer, low]);
    expect(await api.claim(["mail", "urgent"])).toEqual([]);
  });

  it("finds jobs by their handler, and refuses a job name that is unknown", async () => {
    const api = await startGateway();
    await api.createJob("ping-a", { handler: "http" });
    await api.createJob("ping-b", { handler: "http" });
    const ids = [...(await api.enqueue("ping-a")), ...(await api.enqueue("ping-b"))];

    expect(idsOf(await api.claim("ping-a", { handlers: ["http", "unused"] }))).toEqual(ids);
    await expect(api.claim("pnig")).rejects.toThrow(/^NOT_FOUND: .*"pnig"/);
    await expect(api.claim(null)).rejects.toThrow(/^BAD_USER_INPUT: jobs/);
  });

  it("opens an attempt that names its worker, under a token of its own", async () => {
    const api = await startGateway({ name: "east" });
    await api.createJob("mail", { leaseSeconds: 12.5 });
    await api.enqueue("mail", 2);
    const [lease, other] = await api.claim("mail");

    expect(lease).toMatchObject({ attempt: 1, expiresAt: at(12_500), task: { state: "RUNNING" } });
    expect(lease.token).not.toBe(other.token);
    const fields = "attempts { number outcome instance host pid ip gateway startedAt worker { runningTasks } }";
    expect((await api.read(lease.task.id, fields)).attempts).toEqual([
      {
        number: 1,
        outcome: null,
        instance: "worker",
        host: "box",
        pid: 4242,
        ip: "127.0.0.1",
        gateway: "east",
        startedAt: at(0),
        worker: { runningTasks: 2 },
      },
    ]);
  });

  it("returns the same live leases for a repeated claim key, and costs no attempt", async () => {
    const api = await startGateway();
    await api.createJob("mail");
    await api.enqueue("mail", 6);
    const again = () => api.claim("mail", { limit: 2, claimKey: "k" });
    const [first, second] = await Promise.all([again(), again()]);

    expect(second).toEqual(first);
    await api.report(first[0]);
    expect(await again()).toEqual([first[1]]);
    const others = await api.claim("mail", { limit: 2, claimKey: "k", workerId: await api.connect("other") });
    expect(new Set(idsOf([...first, ...others])).size).toBe(4);
    expect(await api.one("{ attempts { totalCount } }")).toEqual({ totalCount: 4 });
  });

  it("gives each task to one of many workers that claim at once", async () => {
    const api = await startGateway();
    await api.createJob("mail");
    const ids = await api.enqueue("mail", 40);
    const workers = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => api.connect(`w${n}`)));
    const claims = await Promise.all(workers.map((workerId) => api.claim("mail", { workerId, limit: 10 })));

    expect(idsOf([...claims.flat(), ...(await api.claim("mail"))]).sort()).toEqual(ids.sort());
  });

  it("holds maxConcurrency against claims that race, and frees a slot with each ending", async () => {
    const api = await startGateway();
    await api.createJob("mail", { maxConcurrency: 3 });
    await api.enqueue("mail", 10);
    const workers = await Promise.all([1, 2, 3, 4].map((n) => api.connect(`w${n}`)));
    const leases = (await Promise.all(workers.map((workerId) => api.claim("mail", { workerId, limit: 2 })))).flat();

    expect(leases).toHaveLength(3);
    await api.report(leases[0]);
    expect(await api.claim("mail")).toHaveLength(1);
    await api.clock.advance(30 * SECOND);
    expect(await api.claim("mail")).toHaveLength(3);
  });

  it("returns fewer leases rather than a reply over 4 MB", async () => {
    const api = await startGateway();
    await api.createJob("big");
    await api.enqueue("big", Array(24).fill({ payload: "x".repeat(260_000) }));
    const first = await api.claim("big");

    expect(JSON.stringify(first).length).toBeLessThanOrEqual(4 * 2 ** 20);
    expect(first).toHaveLength(16);
    expect(await api.claim("big", {}, "id")).toHaveLength(8);
  });

  it("hands out nothing of a disabled job or app, which still accept tasks", async () => {
    const api = await startGateway();
    const job = await api.createJob("mail", { enabled: false });
    const { id: app } = await api.one('{ app(name: "shop") { id } }');
    await api.enqueue("mail");
    expect(await api.claim("mail")).toEqual([]);

    await api.update(app, { enabled: false });
    await api.update(job, { enabled: true });
    await api.enqueue("mail");
    expect(await api.claim("mail")).toEqual([]);

    await api.update(app, { enabled: true });
    expect(await api.claim("mail")).toHaveLength(2);
  });
});

describe("a waiting claim", () => {
  async function start(settings = {}) {
    const api = await startGateway();
    const job = await api.createJob("mail", settings);
    const wait = (args = {}) => api.waitingClaim("mail", args);
    return { api, job, wait };
  }

  it("is woken by a new task while the clock stands still", async () => {
    const { api, wait } = await start();
    const { leases } = await wait();
    const ids = await api.enqueue("mail");
    expect(idsOf(await leases)).toEqual(ids);
  });

  it("comes back empty when its time is up", async () => {
    const { api, wait } = await start();
    const { leases } = await wait({ waitSeconds: 2.5 });
    await api.clock.advance(2500);
    expect(await leases).toEqual([]);
  });

  it("gets a delayed task at its time, and not before", async () => {
    const { api, wait } = await start();
    const ids = await api.enqueue("mail", [{ runAt: at(10 * SECOND) }]);
    await api.clock.advance(10 * SECOND - 1);
    expect(await api.claim("mail")).toEqual([]);
    const { leases } = await wait();
    await api.clock.advance(1);
    expect(idsOf(await leases)).toEqual(ids);
  });

  it("is woken by a freed slot, a release, and a job being enabled", async () => {
    const { api, job, wait } = await start({ maxConcurrency: 1, enabled: false });
    const [first, second] = await api.enqueue("mail", 2);
    let held: any[] = [];
    for (const [cause, expected] of [
      [() => api.update(job, { enabled: true }), first],
      [() => api.report(held), second],
      [() => api.report(held, { outcome: "RELEASED" }), second],
    ] as const) {
      const { leases } = await wait();
      await cause();
      expect(idsOf((held = await leases))).toEqual([expected]);
    }
  });

  it("shares a job's slots evenly with the other workers that wait", async () => {
    const { api, wait } = await start({ maxConcurrency: 6 });
    const claims = [];
    for (const name of ["a", "b", "c"]) claims.push((await wait({ workerId: await api.connect(name) })).leases);
    await api.enqueue("mail", 20);
    expect((await Promise.all(claims)).map((leases) => leases.length)).toEqual([2, 2, 2]);
  });

  it("hands the turn on until a batch of tasks has reached every claim", async () => {
    const { api, wait } = await start();
    const claims = [];
    for (const name of "abcd") claims.push((await wait({ workerId: await api.connect(name), limit: 1 })).leases);
    const ids = await api.enqueue("mail", 4);
    expect(idsOf((await Promise.all(claims)).flat()).sort()).toEqual(ids.sort());
  });

  it("looks for work only when it is woken", async () => {
    const { api, wait } = await start();
    await api.createJob("other");
    const { leases } = await wait();
    api.statements.length = 0;
    await api.clock.advance(40 * SECOND, { step: SECOND });
    await api.enqueue("other");
    await api.clock.advance(10 * SECOND);

    expect(await leases).toEqual([]);
    expect(api.statements.filter((text) => /^SELECT.*`instance`.* FROM workers/s.test(text))).toEqual([]);
  });

  it("takes nothing once its client has gone", async () => {
    const { api } = await start();
    const leaving = new AbortController();
    const query =
      'mutation ($id: ID!) { claimTasks(workerId: $id, jobs: ["mail"], waitSeconds: 50) { leases { token } } }';
    const call = api.send(query, { id: await api.worker() }, leaving.signal).catch(() => undefined);
    await eventually(async () => (await api.metric("tickgate_waiting_claims")) === 1);
    leaving.abort();
    await call;
    await eventually(async () => (await api.metric("tickgate_waiting_claims")) === 0);

    const [id] = await api.enqueue("mail");
    await api.clock.advance(MINUTE);
    expect(await api.read(id!, "state attemptCount")).toEqual({ state: "PENDING", attemptCount: 0 });
  });

  it("ends empty when its worker disconnects", async () => {
    const { api, wait } = await start();
    const { leases } = await wait();
    await api.act("disconnectWorker", await api.worker());
    expect(await leases).toEqual([]);
  });
});
