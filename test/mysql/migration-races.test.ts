import { createGateway, type GatewayOptions } from "../../src";
import { createDatabase, type TestDatabase } from "../support/database";
import { ADMIN_KEY, afterTest, eventually } from "../support/gateway";
import { node, ROOT, tickgate } from "../support/processes";

async function emptyDatabase() {
  const database = await createDatabase();
  afterTest(() => database.drop());
  return database;
}

async function open({ url }: TestDatabase, options: GatewayOptions = {}) {
  const gateway = await createGateway({ database: url, port: 0, adminKey: ADMIN_KEY, logLevel: "silent", ...options });
  afterTest(() => gateway.close());
  return gateway;
}

const columnsOf = (database: TestDatabase) =>
  database.query(
    `SELECT table_name AS t, column_name AS c, column_type AS type FROM information_schema.columns
     WHERE table_schema = DATABASE() ORDER BY 1, 2`,
  );

test("gateways that start together on an empty database migrate it once, and share one admin key", async () => {
  const database = await emptyDatabase();
  const statements: string[] = [];
  const gateways = await Promise.all(
    [1, 2, 3, 4].map(() => open(database, { onStatement: (s) => statements.push(s) })),
  );
  expect(statements.filter((text) => /^CREATE TABLE IF NOT EXISTS tasks /.test(text))).toHaveLength(1);
  for (const gateway of gateways) {
    const { data } = await gateway.execute<any>("{ gateways { online } apiKeys { totalCount } }");
    expect(data).toEqual({ gateways: Array(4).fill({ online: true }), apiKeys: { totalCount: 1 } });
  }
});

test("a migration that is killed again and again at later steps is finished by the next start", async () => {
  const [database, whole] = [await emptyDatabase(), await emptyDatabase()];
  await open(whole);
  const stepsWithMigrationsDone = {
    "CREATE TABLE IF NOT EXISTS runs ": 0,
    "VIEW run_history": 0,
    "INTO .*tickgate_migrations": 0,
    "ADD COLUMN heir_id": 1,
    "CREATE INDEX topics_to_adopt": 1,
  };
  for (const [step, done] of Object.entries(stepsWithMigrationsDone)) {
    const crash = node([
      "-e",
      `require(${JSON.stringify(ROOT)}).createGateway({
        database: ${JSON.stringify(database.url)}, port: 0, adminKey: "unused",
        onStatement: (text) => /${step}/.test(text) && process.kill(process.pid, "SIGKILL"),
      }).then((gateway) => gateway.close())`,
    ]);
    expect((await crash.exited).signal).toBe("SIGKILL");
    expect(await database.query("SELECT name FROM tickgate_migrations")).toHaveLength(done);
  }
  const gateway = await open(database);
  expect(await columnsOf(database)).toEqual(await columnsOf(whole));
  expect((await gateway.execute(`mutation { createApp(name: "shop") { id } }`)).errors).toBeUndefined();
});

test("a gateway that waits for another's migration still ends on SIGTERM", async () => {
  const database = await emptyDatabase();
  const other = await database.connect();
  afterTest(() => other.close());
  await other.query("DO GET_LOCK(CONCAT('tickgate.', LEFT(DATABASE(), 50)), 0)");
  const waiter = tickgate(["serve", "--port", "0", "--database", database.url]);
  const waiting = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'";
  await eventually(async () => (await other.query(waiting)).length > 0);
  expect((await waiter.kill("SIGTERM")).code).toBe(0);
  expect(await columnsOf(database)).toEqual([]);
});

test("a wrong password is refused with the reason, and is not shown", async () => {
  const url = Object.assign(new URL((await emptyDatabase()).url), { password: "hunter2" }).href;
  const refused = tickgate(["serve", "--port", "0", "--database", url]);
  expect((await refused.exited).code).toBe(1);
  expect(refused.stderr).toMatch(/^tickgate: database: cannot open .*Access denied/);
  expect(refused.stderr).not.toContain("hunter2");
});
