import { createConnection } from "mysql2/promise";
import { afterTest, eventually, SECOND, startGateway } from "../support/gateway";
import { startMysqlServer } from "../support/mysql-server";
import { addDatabase, describeOwnServer, enqueueError, readiness, type OwnServer } from "../support/own-server";

const LOCKED = /^The database is locked against writes, as during a backup\./;

describeOwnServer("a server that answers, but holds writes up", () => {
  let server: OwnServer;
  beforeAll(async () => (server = await startMysqlServer(["--server-id=1", "--log-bin=binlog"])));
  afterAll(() => server.remove());

  it.each([
    ["the whole server", () => ["FLUSH TABLES WITH READ LOCK"]],
    ["one table", () => ["LOCK TABLES tasks READ"]],
    [
      "commits, or an exported table",
      () =>
        server.isMariadb ? ["BACKUP STAGE START", "BACKUP STAGE BLOCK_COMMIT"] : ["FLUSH TABLES tasks FOR EXPORT"],
    ],
  ])("with a backup's lock on %s: writes are refused, reads go on, and the leases survive", async (_, statements) => {
    const database = `${server.url}/${await addDatabase(server)}`;
    const api = await startGateway({ database });
    const idle = await api.another();
    await api.createJob("mail", { leaseSeconds: 10 });
    const [liveId, deadId] = await api.enqueue("mail", 2);
    const [live] = await api.claim("mail");

    const backup = await createConnection(database);
    afterTest(() => backup.end());
    for (const statement of statements()) await backup.query(statement);
    // More of them than a gateway has connections.
    const creations = Array.from({ length: 40 }, (_, at) =>
      api.send(
        `mutation { enqueueTasks(app: "shop", job: "mail", tasks: [{}]) { id } createApp(name: "a${at}") { id } }`,
      ),
    );
    for (const { errors } of await Promise.all(creations)) {
      expect(errors![0]).toMatchObject({ message: expect.stringMatching(LOCKED), extensions: { code: "UNAVAILABLE" } });
    }
    for (const gateway of [api, idle])
      expect(await readiness(gateway)).toEqual({ status: 503, message: expect.stringMatching(LOCKED) });
    await api.clock.advance(30 * SECOND);
    expect(await api.one("{ tasks { totalCount } }")).toEqual({ totalCount: 2 });

    await backup.end();
    for (const gateway of [api, idle]) await eventually(async () => (await readiness(gateway)).status === 200);
    await api.clock.advance(9 * SECOND, { step: SECOND });
    expect((await api.heartbeat([{ token: live.token }])).stop).toEqual([]);
    await api.clock.advance(2 * SECOND, { step: SECOND });
    expect(await api.report(live)).toMatchObject([{ status: "ACCEPTED" }]);
    expect(await api.read(liveId!, "attemptCount")).toEqual({ attemptCount: 1 });
    expect(await api.read(deadId!, "lastAttempt { outcome }")).toEqual({ lastAttempt: { outcome: "LOST" } });
  });

  it("with commits that wait for a replica: their callers are let go, and other writes are refused", async () => {
    const api = await startGateway({ database: `${server.url}/${await addDatabase(server)}` });
    await api.createJob("mail");
    const semiSync = `SET GLOBAL rpl_semi_sync_${server.isMariadb ? "master" : "source"}`;
    if (!server.isMariadb) await server.query("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
    await server.query(`${semiSync}_timeout = 600000`, `${semiSync}_enabled = 1`);

    expect(await enqueueError(api, { key: "a" })).toMatchObject({ message: expect.stringMatching(/may or may not/) });
    expect(await enqueueError(api, { key: "b" })).toEqual({
      code: "UNAVAILABLE",
      message: "The database is not finishing its commits. Nothing was saved. Try again shortly.",
    });
    expect((await readiness(api)).status).toBe(503);

    await server.query(`${semiSync}_enabled = 0`);
    await eventually(async () => (await readiness(api)).status === 200);
    expect(await enqueueError(api, { key: "a" })).toBeNull();
    expect((await api.one("{ tasks { nodes { key } } }")).nodes).toEqual([{ key: "a" }]);
  });
});
