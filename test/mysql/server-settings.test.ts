import { readFileSync } from "node:fs";
import { RIGHTS } from "../../src/database/mysql/trouble";
import { ADMIN_KEY, afterTest, eventually, startGateway } from "../support/gateway";
import { startMysqlServer } from "../support/mysql-server";
import { addDatabase, describeOwnServer, enqueueError, readiness, tryToStart } from "../support/own-server";
import type { OwnServer } from "../support/own-server";
import { tickgate } from "../support/processes";

describeOwnServer("a server's own settings", () => {
  let server: OwnServer;
  beforeAll(async () => (server = await startMysqlServer(["--server-id=1", "--log-bin=binlog"])));
  afterAll(() => server.remove());

  async function setGlobal(settings: Record<string, string | number>) {
    const each = (value: (name: string) => unknown) =>
      Object.keys(settings).map((name) => `SET GLOBAL ${name} = ${value(name)}`);
    const undo = () => server.query(...each(() => "DEFAULT"));
    afterTest(undo);
    await server.query(...each((name) => settings[name]));
    return undo;
  }

  /** A new database, and a user who has these rights on it. */
  async function userWith(rights: string) {
    const name = await addDatabase(server);
    const user = `${name}@'127.0.0.1'`;
    await server.query(`CREATE USER ${user}`, `GRANT ${rights} ON ${name}.* TO ${user}`);
    return {
      database: `mysql://${name}@127.0.0.1:${server.port}/${name}`,
      grant: (more: string) => server.query(`GRANT ${more} ON ${name}.* TO ${user}`),
    };
  }

  it("change no result, with just the rights that the manual lists", async () => {
    expect(readFileSync("docs/mysql.md", "utf8")).toContain(`GRANT ${RIGHTS}`);
    const { database } = await userWith(RIGHTS);
    const undo = await setGlobal({
      auto_increment_increment: 7,
      auto_increment_offset: 3,
      autocommit: 0,
      completion_type: "'RELEASE'",
      sql_mode: "'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'",
      sql_safe_updates: 1,
      sql_auto_is_null: 1,
      sql_select_limit: 2,
      max_join_size: 3,
      init_connect: "'SET NAMES latin1'",
    });
    const api = await startGateway({ database });
    await api.createJob("mail");
    const keys = ["ΟΔΟΣ", "😀", "a\\'b", 'c"d', "e"];
    const ids = await api.enqueue(
      "mail",
      keys.map((key) => ({ key })),
    );
    const leases = await api.claim("mail");
    expect(leases.map(({ task }) => [task.id, task.key])).toEqual(keys.map((key, at) => [ids[at], key]));
    expect((await api.report(leases)).map(({ status }) => status)).toEqual(Array(5).fill("ACCEPTED"));
    await undo();
    const stored = await server.query(`SELECT task_key FROM ${database.split("/").at(-1)}.tasks ORDER BY id`);
    expect(stored.map((row: any) => row.task_key)).toEqual(keys);
    expect(api.faults).toEqual([]);
  });

  it.each(["CREATE VIEW", "CREATE", "INSERT", "UPDATE", "DELETE"])(
    "a start with no %s right names the rights, and the next goes on once they are given",
    async (right) => {
      const others = RIGHTS.split(", ").filter((other) => other !== right);
      const { database, grant } = await userWith(others.join());
      expect(await tryToStart(database)).toContain(`Tickgate needs ${RIGHTS}`);
      await grant(right);
      expect(await tryToStart(database)).toBe("started");
    },
  );

  it("a missing database, and one that the user may not see, are told apart", async () => {
    expect(await tryToStart(`${server.url}/absent`)).toMatch(/no such database.*CREATE DATABASE/);
    const { database } = await userWith(RIGHTS);
    expect(await tryToStart(database.replace(/\w+$/, await addDatabase(server)))).toContain(RIGHTS);
  });

  it.each([
    [{ binlog_format: "'STATEMENT'" }, /Tickgate needs ROW or MIXED/],
    [{ innodb_default_row_format: "'COMPACT'" }, /Tickgate needs innodb_default_row_format=DYNAMIC/],
    [{ read_only: 1 }, /it is read-only/],
  ])("%j stops a start, which names the need", async (settings, need) => {
    const database = `${server.url}/${await addDatabase(server)}`;
    const undo = await setGlobal(settings);
    expect(await tryToStart(database)).toMatch(need);
    await undo();
    expect(await tryToStart(database)).toBe("started");
  });

  it("transactions that are read-only by default make a running gateway unavailable", async () => {
    const { database } = await userWith(RIGHTS);
    const api = await startGateway({ database });
    await api.createJob("mail");
    const undo = await setGlobal({ [server.isMariadb ? "tx_read_only" : "transaction_read_only"]: 1 });
    const user = new URL(database).username;
    for (const { id } of await server.query(`SELECT id FROM information_schema.processlist WHERE user = '${user}'`))
      await server.query(`KILL ${id}`).catch(() => undefined);
    expect(await enqueueError(api)).toEqual({ code: "UNAVAILABLE", message: expect.stringMatching(/is read-only/) });
    await undo();
    await eventually(async () => (await readiness(api)).status === 200);
    expect(await enqueueError(api)).toBeNull();
  });

  it("a write over max_allowed_packet fails alone, and names the setting", async () => {
    await setGlobal({ max_allowed_packet: 65_536 });
    const api = await startGateway({ database: `${server.url}/${await addDatabase(server)}` });
    await api.createJob("mail");
    expect(
      await Promise.all([{}, { payload: "x".repeat(200_000) }, {}].map((task) => enqueueError(api, task))),
    ).toEqual([null, { code: "LIMIT_EXCEEDED", message: expect.stringContaining("max_allowed_packet=16M") }, null]);
  });

  it("those that work, but at a risk, are logged at the start", async () => {
    await setGlobal({ max_allowed_packet: 2 ** 22, innodb_flush_log_at_trx_commit: 2 });
    const database = `${server.url}/${await addDatabase(server)}`;
    const program = tickgate(["serve", "--port", "0", "--database", database], {
      env: { TICKGATE_ADMIN_KEY: ADMIN_KEY },
    });
    await program.printed(/"msg":"Serving"/);
    expect(program.stderr).toMatch(/"level":40.*max_allowed_packet=16M/);
    expect(program.stderr).toMatch(/"level":40.*innodb_flush_log_at_trx_commit is not 1/);
  });
});
