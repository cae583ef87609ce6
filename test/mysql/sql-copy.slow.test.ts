import { createHash } from "node:crypto";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { createDatabase } from "../support/database";
import { serveFile, startFileWorker } from "../support/file-commands";
import { temporaryFolder } from "../support/folder";
import { afterTest, at, eventually, HOUR, MINUTE, startGateway } from "../support/gateway";
import { sized } from "../support/size";
import { writeFile } from "../support/tickgate-file";

const WINDOWS = sized({ short: 2, full: 4 });
/** A window is 25,000 rows of 2 KB, which is more than this heap holds. */
const ROWS = WINDOWS * 25_000;
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=40" };

it(`copies ${ROWS} rows to SQLite by windows in a small heap, exactly, though the worker is killed halfway`, async () => {
  const gateway = await startGateway();
  const source = await createDatabase();
  afterTest(() => source.drop());
  await source.query(
    `CREATE TABLE orders (id BIGINT PRIMARY KEY, at DATETIME(3), total DECIMAL(20, 4), note TEXT CHARACTER SET utf8mb4, KEY (at))`,
  );
  const digit = `(${Array.from({ length: 10 }, (_, value) => `SELECT ${value} AS d`).join(" UNION ")})`;
  await source.query(`INSERT INTO orders
    SELECT 9007199254740993 + n, '2027-03-01 12:00:00' - INTERVAL ${WINDOWS} HOUR + INTERVAL n * ${(WINDOWS * HOUR * 1000) / ROWS} MICROSECOND, n * 1234567890.0001,
      IF(n % 1000 = 0, NULL, CONCAT('😀''; --', REPEAT(MD5(n), 64)))
    FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n
      FROM ${digit} a, ${digit} b, ${digit} c, ${digit} e, ${digit} f ORDER BY n) numbers
    WHERE n < ${ROWS}`);

  const folder = temporaryFolder();
  const target = new Sqlite(path.join(folder, "copy.db"));
  afterTest(() => target.close());
  target.exec(
    "PRAGMA journal_mode = WAL; CREATE TABLE orders (id INTEGER PRIMARY KEY, at TEXT, total TEXT, note TEXT)",
  );
  const copy = {
    ...{ mode: "DATA", step: "1h", startsAt: at(-WINDOWS * HOUR), batchSize: 500 },
    sql: {
      connection: "shop",
      select: "SELECT * FROM orders WHERE at >= :dt AND at < :end",
      into: { connection: "copy", table: "orders", key: "id" },
    },
  };
  const connections = { shop: source.url, copy: "sqlite:copy.db" };
  const file = writeFile({ app: "shop", connections, jobs: { copy } }, "tickgate.yaml", folder);

  const counts = async () =>
    (await gateway.one("{ jobs { nodes { taskCounts { succeeded running } } } }")).nodes[0].taskCounts;
  const isWriting = () => {
    target.pragma("busy_timeout = 0");
    try {
      return !target.exec("BEGIN IMMEDIATE; ROLLBACK");
    } catch {
      return true;
    }
  };
  const events = gateway.subscribe("subscription ($after: String) { taskUpdated(after: $after) { state } }", {
    after: await gateway.cursor(),
  });
  let done = 0;
  const untilDone = (count: number) => events.until(({ state }) => state === "SUCCEEDED" && ++done === count);

  const worker = await serveFile(gateway, file, SMALL_HEAP);
  await Promise.race([untilDone(WINDOWS / 2), worker.output()]);
  await eventually(isWriting);
  await worker.kill("SIGKILL");
  expect(await counts()).toEqual({ succeeded: WINDOWS / 2, running: 1 });

  await gateway.clock.advance(MINUTE);
  const second = await startFileWorker(gateway, file, SMALL_HEAP);
  await Promise.race([untilDone(WINDOWS), second.output()]);

  const { nodes } = await gateway.one("{ attempts { nodes { outcome itemsTotal } } }");
  expect(nodes.map(({ outcome, itemsTotal }: any) => `${outcome} ${itemsTotal ?? 0}`).sort()).toEqual([
    "LOST 0",
    ...Array(WINDOWS).fill(`SUCCEEDED ${ROWS / WINDOWS}`),
  ]);
  const expected = await source.query(
    "SELECT CONCAT_WS('|', id, at, total, MD5(note)) AS line FROM orders ORDER BY id",
  );
  target.function(
    "md5",
    (text) =>
      text &&
      createHash("md5")
        .update(text as string)
        .digest("hex"),
  );
  const copied = target
    .prepare("SELECT CONCAT_WS('|', id, at, total, md5(note)) FROM orders ORDER BY id")
    .pluck()
    .all();
  expect(copied).toHaveLength(ROWS);
  expect(copied.filter((line, at) => line !== expected[at].line).slice(0, 3)).toEqual([]);
});
