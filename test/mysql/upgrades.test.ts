import { createGateway, FakeClock } from "../../src";
import { MIGRATIONS } from "../../src/database/migrations";
import type { TestDatabase } from "../support/database";
import { DUMPED_AT, restoreDump } from "../support/dump";
import { ADMIN_KEY, afterTest, DAY, eventually, SECOND } from "../support/gateway";
import { contentsOf } from "../support/tables";

const STARTED = "It started.";
const IN_USE = /older gateway is still using it: "first" \(version 0\.1\.0\)\. .*Stop every older gateway/;
const isLook = (statement: string) => statement.includes("FROM gateways WHERE stopped = 0");

/** The first release's database, whose gateway has not said that it stopped. */
async function leftRunning(): Promise<TestDatabase> {
  const database = await restoreDump();
  await database.query("UPDATE gateways SET stopped = 0");
  return database;
}

const beat = (database: TestDatabase) =>
  database.query("UPDATE gateways SET heartbeat_at = heartbeat_at + 1 WHERE name = 'first'");
const migrationsOf = async (database: TestDatabase) =>
  (await database.query("SELECT 1 FROM tickgate_migrations")).length;

interface Circumstances {
  gateways?: number;
  clockOffBy?: number;
  /** What the older gateway does while a second passes. */
  eachSecond?: () => Promise<unknown>;
  statements?: string[];
}

/** Starts gateways, and lets a second pass whenever one waits for it. Gives each one's refusal, or STARTED. */
function upgrade({ url }: TestDatabase, given: Circumstances = {}): Promise<string[]> {
  const { gateways = 1, clockOffBy = 0, eachSecond, statements = [] } = given;
  const clock = new FakeClock(DUMPED_AT + clockOffBy);
  const { at } = clock.monotonic;
  let isWatching = false;
  clock.monotonic.at = (time, callback) => {
    if (isWatching) void Promise.resolve(eachSecond?.()).then(() => clock.advance(SECOND));
    isWatching = false;
    return at(time, callback);
  };
  const onStatement = (text: string) => void (statements.push(text), (isWatching = isLook(text)));
  const start = async () => {
    const options = { database: url, port: 0, adminKey: ADMIN_KEY, logLevel: "silent", clock, onStatement } as const;
    const gateway = await createGateway(options);
    afterTest(() => gateway.close());
    return STARTED;
  };
  return Promise.all(Array.from({ length: gateways }, () => start().catch((error) => error.message)));
}

test.each([
  ["is right", 0],
  ["has just been set ahead", DAY],
  ["has just been set back", -DAY],
])("a gateway does not migrate under an older one that is alive, when the clock %s", async (_, clockOffBy) => {
  const database = await leftRunning();
  const before = await contentsOf(database, ["gateways"]);
  expect(await upgrade(database, { clockOffBy, eachSecond: () => beat(database) })).toEqual([
    expect.stringMatching(IN_USE),
  ]);
  expect(await contentsOf(database, ["gateways"])).toEqual(before);
});

test("the refusal names the older gateways that are alive, and none that has crashed", async () => {
  const database = await leftRunning();
  await database.query("INSERT INTO gateways VALUES (2, 'second', '0.1.0', 0, 0, 0), (3, 'crashed', '0.1.0', 0, 0, 0)");
  const eachSecond = () => database.query("UPDATE gateways SET heartbeat_at = heartbeat_at + 1 WHERE id < 3");
  const [refusal] = await upgrade(database, { eachSecond });
  expect(refusal).toContain('using it: "first" (version 0.1.0), "second" (version 0.1.0). ');
});

test("gateways that start together are all refused, and migrate once when the older one has crashed", async () => {
  const database = await leftRunning();
  expect(await upgrade(database, { gateways: 3, eachSecond: () => beat(database) })).toEqual(
    Array(3).fill(expect.stringMatching(IN_USE)),
  );
  const statements: string[] = [];
  expect(await upgrade(database, { gateways: 3, statements })).toEqual(Array(3).fill(STARTED));
  expect(statements.filter(isLook)).toHaveLength(16);
  expect(statements.filter((text) => text.includes("ADD COLUMN heir_id"))).toHaveLength(1);
});

test("a start goes on as soon as the older gateway has stopped, and then no start waits for its peers", async () => {
  const database = await leftRunning();
  const statements: string[] = [];
  const eachSecond = () => database.query("UPDATE gateways SET heartbeat_at = heartbeat_at + 1, stopped = 1");
  expect(await upgrade(database, { eachSecond, statements })).toEqual([STARTED]);
  expect(await migrationsOf(database)).toBe(MIGRATIONS.length);
  expect(await upgrade(database, { statements })).toEqual([STARTED]);
  expect(statements.filter(isLook)).toHaveLength(2);
});

test("a migration that was cut short is not finished under an older gateway that has started since", async () => {
  const database = await leftRunning();
  await database.query("ALTER TABLE runs ADD COLUMN deferred_at BIGINT");
  expect(await upgrade(database, { eachSecond: () => beat(database) })).toEqual([expect.stringMatching(IN_USE)]);
  expect(await migrationsOf(database)).toBe(1);
  expect(await upgrade(database)).toEqual([STARTED]);
  expect(await migrationsOf(database)).toBe(MIGRATIONS.length);
});

test("a silent gateway whose heartbeat is ahead of the clock may be alive, and the refusal's statement clears it", async () => {
  const database = await leftRunning();
  const [refusal] = await upgrade(database, { clockOffBy: -DAY });
  expect(refusal).toMatch(/may still be using it.*"first"/);
  await database.query(/UPDATE .*/.exec(refusal!)![0]);
  expect(await upgrade(database, { clockOffBy: -DAY })).toEqual([STARTED]);
});

test("an older gateway is not taken for dead while a backup's lock holds its heartbeat back", async () => {
  const database = await leftRunning();
  const backup = await database.connect();
  afterTest(() => backup.close());
  await backup.query("LOCK TABLES gateways READ");
  const outcomes = upgrade(database, { eachSecond: () => beat(database) });
  const waiting = `SELECT 1 FROM information_schema.processlist
    WHERE db = DATABASE() AND state LIKE 'Waiting for table%' AND info LIKE 'SELECT id, name%'`;
  await eventually(async () => (await database.query(waiting)).length > 0);
  await backup.query("UNLOCK TABLES");
  expect(await outcomes).toEqual([expect.stringMatching(IN_USE)]);
});
