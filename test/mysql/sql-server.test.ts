import { randomUUID } from "node:crypto";
import { createDatabase, type TestDatabase } from "../support/database";
import { serveFile } from "../support/file-commands";
import { afterTest, startGateway, type TestGateway } from "../support/gateway";
import { afterAttempt } from "../support/sdk";
import { writeFile } from "../support/tickgate-file";

const RESULT = "state output logs { nodes { level message } } lastAttempt { error { code message } }";

let gateway: TestGateway;
let database: TestDatabase;

beforeEach(async () => {
  [gateway, database] = [await startGateway(), await createDatabase()];
  afterTest(() => database.drop());
  await database.query("CREATE TABLE source (id INT PRIMARY KEY, body VARCHAR(10))");
  await database.query("CREATE TABLE target (id INT PRIMARY KEY, body VARCHAR(3))");
  await database.query("INSERT INTO source VALUES (1, 'a'), (2, 'b'), (3, 'too long')");
});

/** Runs each job once, in order. */
async function run(jobs: Record<string, object>, more = {}): Promise<Record<string, any>> {
  const connections = { main: database.url, other: database.url, ...more };
  const wrapped = Object.entries(jobs).map(([name, sql]) => [name, { sql: { connection: "main", ...sql } }]);
  await serveFile(gateway, writeFile({ app: "shop", connections, jobs: Object.fromEntries(wrapped) }));
  const tasks: Record<string, any> = {};
  for (const job of Object.keys(jobs))
    tasks[job] = await afterAttempt(gateway, (await gateway.enqueue(job))[0]!, RESULT);
  return tasks;
}

const into = { connection: "other", table: "target", key: "id" };
const failure = (code: string, text: string) => ({
  lastAttempt: { error: { code, message: expect.stringContaining(text) } },
});
const ids = async (table: string) => (await database.query(`SELECT id FROM ${table}`)).map((row: any) => row.id);

it("passes on a procedure's rows and nothing else, and keeps nothing of one that fails after its rows", async () => {
  const procedures = {
    two: "SELECT * FROM source WHERE id = 1; SELECT * FROM source WHERE id = 2",
    nothing: "DO 0",
    mixed: "SELECT 8 AS id; SELECT 'trace' AS body",
    late: "SELECT 9 AS id; DELETE FROM source; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Too late'",
  };
  const create = Object.entries(procedures).map(([name, body]) => `CREATE PROCEDURE ${name}() BEGIN ${body}; END`);
  const calls = Object.keys(procedures).map((name) => [name, { select: `CALL ${name}()`, into, publish: "rows" }]);
  const tasks = await run({
    create: { statements: create },
    ...Object.fromEntries(calls),
    update: { select: "UPDATE source SET id = id + 10", publish: "rows" },
  });
  expect(tasks).toMatchObject({
    two: { output: { selected: 2 } },
    nothing: { output: { selected: 0 } },
    mixed: failure("BAD_COLUMNS", "rows of id, and then of body"),
    late: failure("ER_SIGNAL_EXCEPTION", "Too late"),
    update: failure("BAD_COLUMNS", "not a statement that gives rows"),
  });
  expect([await ids("source"), await ids("target")]).toEqual([
    [1, 2, 3],
    [1, 2],
  ]);
  expect((await gateway.one('{ app(name: "shop") { messageCount } }')).messageCount).toBe(2);
});

it("logs the server's warnings, and fails at those that mean a changed value and at an error in a row", async () => {
  const tasks = await run({
    lax: { select: "SELECT * FROM source", into: { ...into, before: "SET sql_mode = ''" } },
    cut: {
      statements: "SET group_concat_max_len = 4",
      select: "SELECT GROUP_CONCAT(body) AS bodies FROM source",
      publish: "rows",
    },
    optimize: { statements: "OPTIMIZE TABLE missing" },
    ignored: { statements: "INSERT IGNORE INTO source (id) VALUES (1), (2), (4)" },
  });
  expect(tasks).toMatchObject({
    lax: failure("VALUE_CHANGED", "'body' at row 3"),
    cut: failure("VALUE_CHANGED", "GROUP_CONCAT"),
    optimize: failure("TABLE_ERROR", "missing"),
    ignored: { output: { changed: [1] } },
  });
  expect(tasks.ignored.logs.nodes).toEqual([
    { level: "WARN", message: expect.stringMatching(/^Warning 1062 from the server: Duplicate entry '1'/) },
    { level: "INFO", message: "Rows changed by statement 1: 1" },
  ]);
  expect(await ids("target")).toEqual([]);
});

const warningsOf = (task: any) =>
  task.logs.nodes.filter((line: any) => line.level === "WARN").map((line: any) => line.message);

/** The URL of an account with these rights to the test's database, and no others. */
async function account(rights: string): Promise<string> {
  const url = new URL(database.url);
  const user = `user_${randomUUID().slice(0, 8)}`;
  for (const host of ["%", "localhost"]) {
    await database.query(`CREATE USER '${user}'@'${host}' IDENTIFIED BY 'secret'`);
    await database.query(`GRANT ${rights} ON ${url.pathname.slice(1)}.* TO '${user}'@'${host}'`);
  }
  afterTest(() => database.query(`DROP USER '${user}'@'%', '${user}'@'localhost'`));
  return Object.assign(url, { username: user, password: "secret" }).href;
}

it("copies with ordinary rights, and finds a changed value behind thousands of harmless notes", async () => {
  const columns = (type: string) => Array.from({ length: 32 }, (_, at) => `price${at} ${type}`);
  await database.query(`CREATE TABLE fine (id INT, ${columns("DECIMAL(5, 3) DEFAULT 1.234")}, body TEXT)`);
  await database.query(`CREATE TABLE coarse (id INT PRIMARY KEY, ${columns("DECIMAL(5, 1)")}, body VARCHAR(3))`);
  const rows = Array.from({ length: 100 }, (_, at) => [at, at < 99 ? "ok" : "too long"]);
  await database.query("INSERT INTO fine (id, body) VALUES ?", [rows]);
  const lax = { ...into, table: "coarse", before: "SET sql_mode = ''" };
  const tasks = await run(
    {
      plain: { select: "SELECT * FROM source WHERE id < 3", into },
      hidden: { select: "SELECT * FROM fine ORDER BY id", into: lax },
      noted: { select: "SELECT * FROM fine WHERE id < 99", into: lax },
    },
    { main: await account("SELECT"), other: await account("SELECT, INSERT, UPDATE") },
  );
  expect(tasks).toMatchObject({
    plain: { output: { selected: 2 } },
    hidden: failure("VALUE_CHANGED", "'body'"),
    noted: { output: { selected: 99 } },
  });
  expect([warningsOf(tasks.plain), warningsOf(tasks.noted)]).toEqual([[], [expect.stringMatching(/^Note 1265/)]]);
  expect([await ids("target"), (await ids("coarse")).length]).toEqual([[1, 2], 99]);
});

it("warns once of each column that rounds a value, and of no other", async () => {
  const cases = [
    ["INT", "19.99", "19.00"],
    ["BIGINT", "1e-7", "1e18"],
    ["DOUBLE", "1234567890123456789", "0.1"],
    ["DOUBLE(7, 2)", "1.234", "1.230"],
    ["FLOAT", "16777217", "19.99"],
    ["DATETIME", "'2027-03-01 08:00:00.6'", "'2027-03-01 08:00:00.000'"],
    ["TIME(2)", "'08:00:00.123'", "'08:00:00.120'"],
  ];
  await database.query(`CREATE TABLE narrow (${cases.map(([type], at) => `c${at} ${type}`)})`);
  const copy = (which: number) => ({
    select: `SELECT ${cases.map((one, at) => `${one[which]} AS c${at}`)} FROM source`,
    into: { ...into, table: "narrow", key: [] },
  });
  const tasks = await run({ rounded: copy(1), exact: copy(2) });
  expect(warningsOf(tasks.rounded).filter((line: string) => !line.startsWith("Note"))).toEqual(
    cases.map((_, at) => expect.stringContaining(`MySQL rounds values in the column c${at},`)),
  );
  expect(tasks.exact.state).toBe("SUCCEEDED");
  expect(warningsOf(tasks.exact)).toEqual([]);
});

it("gives the server the job's timeout as its limit on a statement", async () => {
  const limit = "/*!50708 @@max_execution_time / 1000 */ /*M! @@max_statement_time */";
  await run({ limit: { select: `SELECT ${limit} AS id`, into } }, { main: await account("SELECT") });
  expect(await ids("target")).toEqual([600]);
});
