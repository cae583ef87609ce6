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
