import path from "node:path";
import Sqlite from "better-sqlite3";
import { createDatabase } from "../support/database";
import { serveFile } from "../support/file-commands";
import { temporaryFolder } from "../support/folder";
import { afterTest, startGateway } from "../support/gateway";
import { afterAttempt } from "../support/sdk";
import { writeFile } from "../support/tickgate-file";

const bytes = (hex: string) => Buffer.from(hex, "hex");

/** A column's type, a value in SQL, and that value in an untyped SQLite column. */
type Case = [type: string, literal: string, inSqlite: bigint | number | string | Buffer];

const MYSQL: Case[] = [
  ["TINYINT", "-128", -128n],
  ["BOOLEAN", "TRUE", 1n],
  ["SMALLINT UNSIGNED", "65535", 65535n],
  ["MEDIUMINT", "-8388608", -8388608n],
  ["INT UNSIGNED", "4294967295", 4294967295n],
  ["BIGINT", "-9223372036854775808", -9223372036854775808n],
  ["BIGINT", "1800000000000000", 1800000000000000n],
  ["BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"],
  ["DECIMAL(65, 30)", `${"9".repeat(35)}.${"1".repeat(30)}`, `${"9".repeat(35)}.${"1".repeat(30)}`],
  ["DECIMAL(5, 2)", "-0.5", "-0.50"],
  ["FLOAT(7, 2)", "19.99", 19.99],
  ["FLOAT(10, 2)", "1234567.125", 1234567.12],
  ["FLOAT", "0.1", 0.1],
  ["FLOAT", "1.2345678", 1.2345678],
  ["FLOAT", "-3.402823466e38", -3.402823466e38],
  ["DOUBLE(10, 3)", "-0.007", -0.007],
  ["DOUBLE", "0.30000000000000004", 0.30000000000000004],
  ["DOUBLE", "1.7976931348623157e308", Number.MAX_VALUE],
  ["BIT(1)", "1", 1n],
  ["BIT(1)", "0", 0n],
  ["BIT(12)", "b'100000110001'", 2097n],
  ["BIT(64)", "18446744073709551615", "18446744073709551615"],
  ["DATE", "'1000-01-01'", "1000-01-01"],
  ["DATE", "'0000-00-00'", "0000-00-00"],
  ["DATETIME", "'2027-03-01 00:00:00'", "2027-03-01 00:00:00"],
  ["DATETIME", "'0000-00-00 00:00:00'", "0000-00-00 00:00:00"],
  ["DATETIME(6)", "'9999-12-31 23:59:59.000001'", "9999-12-31 23:59:59.000001"],
  ["DATETIME(3)", "'2027-03-01 00:00:00'", "2027-03-01 00:00:00.000"],
  ["TIMESTAMP(2)", "'2027-03-01 12:00:00.05'", "2027-03-01 12:00:00.05"],
  ["TIME", "'-838:59:59'", "-838:59:59"],
  ["TIME", "'00:00:00'", "00:00:00"],
  ["TIME(3)", "'-00:00:00.050'", "-00:00:00.050"],
  ["TIME(3)", "'00:00:00'", "00:00:00.000"],
  ["YEAR", "2155", 2155n],
  ["YEAR", "0", 0n],
  ["CHAR(5) CHARACTER SET latin1", "'€é'", "€é"],
  ["VARCHAR(5) CHARACTER SET gbk", "'订单 '", "订单 "],
  ["VARCHAR(5) COLLATE utf8mb4_bin", "'007'", "007"],
  ...["TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT"].map((type): Case => [type, "'😀\\0'", "😀\0"]),
  ["BINARY(3)", "x'ff'", bytes("ff0000")],
  ["VARBINARY(3)", "''", bytes("")],
  ...["TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB"].map((type): Case => [type, "x'00ff80'", bytes("00ff80")]),
  ["ENUM('2', '1')", "'1'", "1"],
  ["SET('a', 'b', 'c')", "'c,a'", "a,c"],
  ["JSON", `'{"id": 1234567890123456789}'`, '{"id": 1234567890123456789}'],
  ["JSON", "'7'", "7"],
  ["POINT", "ST_GeomFromText('POINT(1 2)', 3857)", bytes("110f00000101000000000000000000f03f0000000000000040")],
  [
    "GEOMETRY",
    "ST_GeomFromText('MULTIPOINT(1 2)')",
    bytes("000000000104000000010000000101000000000000000000f03f0000000000000040"),
  ],
];
const MARIADB: Case[] = [
  ["UUID", "'123e4567-e89b-12d3-a456-426655440000'", "123e4567-e89b-12d3-a456-426655440000"],
  ["INET6", "'2001:db8::1'", "2001:db8::1"],
];

function inMessage(value: Case[2]) {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return Buffer.isBuffer(value) ? value.toString("base64") : value;
}

async function setUp() {
  const [gateway, database, folder] = [await startGateway(), await createDatabase(), temporaryFolder()];
  afterTest(() => database.drop());
  const mysql = await database.connect();
  afterTest(() => mysql.close());
  // Zero dates are allowed here, and in the worker's sessions by a statement.
  await mysql.query("SET sql_mode = '', time_zone = '+00:00'");
  const sqlite = new Sqlite(path.join(folder, "copy.db")).defaultSafeIntegers();
  afterTest(() => sqlite.close());
  const connections = { my: database.url, myToo: database.url, lite: "sqlite:copy.db", liteToo: "sqlite:other.db" };

  /** Runs each job once, in order, and gives the tasks. */
  async function run(jobs: Record<string, object>) {
    const reader = { mode: "MESSAGE", topic: "rows" };
    await serveFile(
      gateway,
      writeFile({ app: "shop", connections, jobs: { ...jobs, reader } }, "tickgate.yaml", folder),
    );
    const tasks = [];
    for (const job of Object.keys(jobs)) {
      const [id] = await gateway.enqueue(job);
      const task = await afterAttempt(
        gateway,
        id,
        "logs { nodes { level message } } lastAttempt { error { message } }",
      );
      expect([job, task.lastAttempt.error]).toEqual([job, null]);
      tasks.push(task.logs.nodes.filter((line: any) => line.level === "WARN").map((line: any) => line.message));
    }
    return tasks;
  }
  const published = async () => (await gateway.claim("reader"))[0].task.messages.map((message: any) => message.payload);
  return { mysql, sqlite, folder, run, published };
}

const copy = (from: string, to: string, table: string, publish?: string) => {
  const before = to.startsWith("my") ? ["SET sql_mode = ''"] : [];
  return {
    sql: {
      connection: from,
      select: "SELECT * FROM source",
      into: { connection: to, table, key: [], before },
      publish,
    },
  };
};

it("carries every MySQL column type to MySQL, to a topic, to SQLite and back", async () => {
  const { mysql, sqlite, run, published } = await setUp();
  const [{ version }] = await mysql.query("SELECT VERSION() AS version");
  const cases = /MariaDB/.test(version) ? [...MYSQL, ...MARIADB] : MYSQL;
  const names = cases.map(([type], at) => `c${at}_${/\w+/.exec(type)![0]}`);
  const columns = cases.map(([type], at) => `${names[at]} ${type} NULL`);
  for (const table of ["source", "direct", "back"])
    await mysql.query(`CREATE TABLE ${table} (${columns}) CHARSET utf8mb4`);
  await mysql.query(`INSERT INTO source VALUES (${cases.map(([, literal]) => literal)}), (${cases.map(() => "NULL")})`);
  sqlite.exec(`CREATE TABLE source (${names})`);

  const warnings = await run({
    direct: copy("my", "myToo", "direct"),
    out: copy("my", "lite", "source", "rows"),
    back: copy("lite", "my", "back"),
  });
  expect(warnings).toEqual([[], [], []]);
  const rowsOf = (form: (value: Case[2]) => unknown) => [
    Object.fromEntries(cases.map(([, , value], at) => [names[at], form(value)])),
    Object.fromEntries(names.map((name) => [name, null])),
  ];
  const copied = sqlite.prepare("SELECT * FROM source").all();
  expect(copied.map((row: any) => ({ ...row }))).toEqual(rowsOf((value) => value));
  expect(await published()).toEqual(rowsOf(inMessage));
  // A FLOAT shows six digits, so it is also compared as a double.
  const shown = names.map((name) => `HEX(CAST(${name}${/FLOAT/.test(name) ? " * 1e0" : ""} AS BINARY)) AS ${name}`);
  const read = (table: string) => mysql.query(`SELECT ${shown} FROM ${table}`);
  for (const table of ["direct", "back"]) expect(await read(table)).toEqual(await read("source"));
});

it("carries every kind of SQLite value to SQLite and to a topic, and says when a column rounds one", async () => {
  const { mysql, sqlite, folder, run, published } = await setUp();
  const values = [9223372036854775807n, -1n, 0.1, 5e-324, Infinity, "", "007", "😀\0a", bytes(""), bytes("00ff"), null];
  sqlite.exec("CREATE TABLE source (value); CREATE TABLE money (long NUMERIC, short NUMERIC, id INTEGER)");
  for (const value of values) sqlite.prepare("INSERT INTO source VALUES (?)").run(value);
  const other = new Sqlite(path.join(folder, "other.db")).defaultSafeIntegers().exec("CREATE TABLE copy (value)");
  afterTest(() => other.close());
  await mysql.query("CREATE TABLE source (`long` DECIMAL(30, 2), short DECIMAL(30, 20), id BIGINT)");
  await mysql.query("INSERT INTO source VALUES (12345678901234567.89, 1.5, 9007199254740993), (1e20, 2, 1)");

  const warnings = await run({
    same: copy("lite", "liteToo", "copy", "rows"),
    money: copy("my", "lite", "main.money"),
  });
  expect([...other.prepare("SELECT value FROM copy").pluck().all()]).toEqual(values);
  expect(await published()).toEqual(values.map((value) => ({ value: value === Infinity ? "Inf" : inMessage(value!) })));
  expect(warnings).toEqual([[], [expect.stringContaining("rounds long numbers in the column long.")]]);
});
