import { readFileSync } from "node:fs";
import { createGateway } from "../../src";
import { createDatabase, type TestDatabase } from "../support/database";
import { ADMIN_KEY, afterTest, engine, startGateway } from "../support/gateway";

/** The refusal of a start, which must have only read. */
async function refusalOf({ url }: TestDatabase): Promise<string> {
  const bytes = () => (engine === "sqlite" ? readFileSync(url.slice("sqlite:".length)).toString("base64") : null);
  const before = bytes();
  const statements: string[] = [];
  const start = createGateway({ database: url, port: 0, adminKey: ADMIN_KEY, onStatement: (s) => statements.push(s) });
  const { message } = await start.then(
    (gateway) => gateway.close().then(() => ({ message: "It started." })),
    (error) => error,
  );
  expect(statements.filter((text) => !/^\s*(SELECT|DO RELEASE_LOCK|SET lock_wait_timeout)/.test(text))).toEqual([]);
  expect(bytes() === before).toBe(true);
  return message;
}

test("a database that a newer Tickgate has migrated is refused, untouched", async () => {
  const { gateway, database } = await startGateway();
  await gateway.close();
  await database.query(
    "INSERT INTO tickgate_migrations (timestamp, name) VALUES (4102444800000, 'Later4102444800000')",
  );
  expect(await refusalOf(database)).toMatch(/newer Tickgate \(Later4102444800000\).*Upgrade/);
});

test.each(["jobs", "customers"])(
  "another program's database, with a table %s, is refused, untouched",
  async (table) => {
    const database = await createDatabase();
    afterTest(() => database.drop());
    await database.query(`CREATE TABLE ${table} (id INT PRIMARY KEY)`);
    expect(await refusalOf(database)).toContain(`has a table "${table}" that is not Tickgate's`);
  },
);

test("a second start changes no table", async () => {
  const { statements } = await (await startGateway()).restart();
  expect(statements.filter((text) => /^(CREATE|ALTER|DROP)/.test(text))).toEqual([]);
});
