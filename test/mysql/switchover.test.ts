import { startDatabaseProxy } from "../support/database-proxy";
import { afterTest, eventually, SECOND, startGateway } from "../support/gateway";
import { addDatabase, describeOwnServer, enqueueError, readiness, tryToStart } from "../support/own-server";
import { startReplicaPair } from "../support/replica-pair";

const READ_ONLY = /^The database is read-only: it is a replica, or in a switchover\./;

describeOwnServer("a switchover behind a proxy that keeps its open connections", () => {
  let pair: Awaited<ReturnType<typeof startReplicaPair>>;
  beforeAll(async () => (pair = await startReplicaPair()));
  afterAll(() => pair.remove());

  async function serve(user: string) {
    const name = await addDatabase(pair.primary);
    const proxy = await startDatabaseProxy({ target: () => pair.primary.port });
    afterTest(() => proxy.close());
    const api = await startGateway({ database: `mysql://${user}@127.0.0.1:${proxy.port}/${name}` });
    await api.createJob("mail", { leaseSeconds: 10 });
    const count = async (table: string) =>
      (await pair.primary.query(`SELECT COUNT(*) AS n FROM ${name}.${table}`))[0].n;
    return { api, name, count };
  }

  it.each(["app", "root"])("refuses writes by %s while no server takes them, and keeps the leases", async (user) => {
    const { api, name, count } = await serve(user);
    await api.enqueue("mail");
    const [lease] = await api.claim("mail");

    await pair.demote();
    await eventually(async () => (await readiness(api)).status === 503);
    expect((await readiness(api)).message).toMatch(READ_ONLY);
    expect(await enqueueError(api)).toEqual({ code: "UNAVAILABLE", message: expect.stringMatching(READ_ONLY) });
    expect(await tryToStart(`${pair.primary.url}/${name}`)).toMatch(/cannot open .*: it is read-only/);
    await api.clock.advance(30 * SECOND);

    await pair.promote();
    await eventually(async () => (await readiness(api)).status === 200);
    await api.clock.advance(5 * SECOND);
    expect(await api.report(lease)).toMatchObject([{ status: "ACCEPTED" }]);
    expect(await enqueueError(api)).toBeNull();
    expect(await count("tasks")).toBe(2);
  });

  it("under load, saves exactly what it acknowledges, and fails nothing once it has recovered", async () => {
    const { api, count } = await serve("app");
    let [made, acknowledged, loading] = [0, 0, true];
    const refusals = new Set<string>();
    const create = async () => {
      const { errors } = await api.send(`mutation { createApp(name: "app-${made++}") { id } }`);
      if (errors) refusals.add(errors[0].message);
      else acknowledged++;
    };
    const load = Array.from({ length: 12 }, async () => {
      while (loading) await create();
    });
    await eventually(() => acknowledged > 30);

    await pair.demote();
    await pair.promote();
    await eventually(async () => (await readiness(api)).status === 200);
    loading = false;
    await Promise.all(load);
    // Setting read_only locks the server until the writes in flight have ended.
    expect([...refusals].filter((message) => !READ_ONLY.test(message) && !/is locked/.test(message))).toEqual([]);

    const before = acknowledged;
    await Promise.all(Array.from({ length: 120 }, create));
    expect(acknowledged - before).toBe(120);
    expect(await count("apps")).toBe(acknowledged + 1);
  });
});
