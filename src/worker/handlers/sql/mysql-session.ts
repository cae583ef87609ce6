import { type Connection, createConnection } from "mysql2";
import type { TaskContext } from "../../runtime/context";
import { LeaseContext } from "../../runtime/lease-context";
import { finalFailure, TaskFailure } from "../../runtime/task-failure";
import { MysqlResult } from "./mysql-result";
import { bound, typeCast } from "./mysql-values";
import { CHANGED_VALUE, CUT_RESULT, type Warning, Warnings } from "./mysql-warnings";
import { Page } from "./page";
import { checkColumns, type MysqlAddress, type Session, untilAborted, type Value } from "./session";

/** MySQL counts the milliseconds in 32 bits. */
const LONGEST_LIMIT_SECONDS = 2 ** 32 / 1000;

function connect(address: MysqlAddress): Connection {
  const { host, port, socketPath, user, password, database, tls, allowPublicKeyRetrieval } = address;
  return createConnection({
    ...{ host, port, socketPath, user, password, database, allowPublicKeyRetrieval, charset: "utf8mb4" },
    ssl: tls || undefined,
    // Whatever a JavaScript number or date would round stays the server's own text.
    supportBigNumbers: true,
    dateStrings: true,
    jsonStrings: true,
    typeCast,
    // Each size of page is another INSERT, and the server has one limit for all its clients.
    maxPreparedStatements: 64,
    flags: ["-LOCAL_FILES"],
  });
}

/** A server notices that its client has gone only when the statement ends, and holds its locks until then. */
function interrupt(address: MysqlAddress, threadId: number): void {
  const other = connect(address).on("error", () => {});
  other.query("KILL ?", [threadId], () => other.destroy());
}

/**
 * Makes the server end a statement that outlasts the task, since a killed worker cannot. A stricter limit stays.
 * MySQL reads only the first comment, and MariaDB only the second.
 */
function timeLimit(timeoutSeconds: number): string {
  const seconds = Math.ceil(timeoutSeconds);
  if (seconds > LONGEST_LIMIT_SECONDS) return "";
  const atMost = (name: string, limit: number) => `IF(@@${name} > 0 AND @@${name} < ${limit}, @@${name}, ${limit})`;
  const inMysql = `max_execution_time = CAST(${atMost("max_execution_time", seconds * 1000)} AS UNSIGNED)`;
  return `/*!50708 , ${inMysql} */ /*M! , max_statement_time = ${atMost("max_statement_time", seconds)} */`;
}

/** A procedure may give several sets of rows. With other columns, one is likely a trace that was left in. */
function checkSets([first = [], ...others]: string[][]): void {
  checkColumns(first);
  const other = others.find((names) => names.join("\0") !== first.join("\0"));
  if (!other) return;
  const message = `The query gives rows of ${first.join(", ")}, and then of ${other.join(", ")}. Give one kind of row.`;
  throw finalFailure("BAD_COLUMNS", message);
}

export async function openMysql(address: MysqlAddress, inUtc: boolean, task: TaskContext): Promise<Session> {
  const broken = new AbortController();
  const signal = AbortSignal.any([task.signal, broken.signal]);
  const connection = connect(address).on("error", (error) => broken.abort(error));
  const calls = connection.promise();
  const command = async (sql: string) => (await untilAborted(signal, () => calls.query(sql)))[0];
  const warnings = new Warnings(task.log.warn);
  let reading = false;

  /** Only a status says how many warnings there are. After rows, the server has to be asked. */
  async function finish({ status }: MysqlResult, fatal: number[]): Promise<void> {
    reading = false;
    if (status?.warningStatus === 0) return;
    warnings.heed((await command("SHOW WARNINGS")) as Warning[], fatal, status?.warningStatus);
  }

  async function execute(sql: string, values: Value[], fatal: number[]): Promise<number> {
    signal.throwIfAborted();
    reading = true;
    // Some statements cannot be prepared, such as LOCK TABLES and CREATE PROCEDURE.
    const query = values.length > 0 ? connection.execute(sql, bound(values)) : connection.query(sql);
    const result = new MysqlResult(query, signal);
    let rows = 0;
    for await (const { Msg_type: type, Msg_text: text } of result.rows()) {
      // OPTIMIZE TABLE and its like succeed, and tell of an error in a row.
      if (typeof type === "string" && /^error$/i.test(type))
        throw new TaskFailure(String(text), { code: "TABLE_ERROR" });
      rows++;
    }
    await finish(result, fatal);
    return result.status?.affectedRows ?? (/\bRETURNING\b/i.test(sql) ? rows : 0);
  }

  const session: Session = {
    engine: "mysql",
    begin: async () => void (await command("BEGIN")),
    commit: async () => void (await command("COMMIT")),
    execute: (sql, values) => execute(sql, values, CUT_RESULT),
    insert: async (sql, values) => void (await execute(sql, values, CHANGED_VALUE)),
    async *pages(sql, values, size) {
      signal.throwIfAborted();
      reading = true;
      const result = new MysqlResult(connection.execute(sql, bound(values)), signal);
      let page = new Page(size);
      for await (const row of result.rows()) {
        page.add(row);
        if (!page.full) continue;
        checkSets(result.sets);
        yield page.rows;
        page = new Page(size);
      }
      await finish(result, CUT_RESULT);
      checkSets(result.sets);
      if (result.sets.length === 0 && !/\bCALL\b/i.test(sql))
        throw finalFailure("BAD_COLUMNS", "The select is not a statement that gives rows. Put it under statements.");
      if (page.rows.length > 0) yield page.rows;
    },
    async close() {
      if (!signal.aborted && !reading) return calls.end().catch(() => connection.destroy());
      if (connection.threadId) interrupt(address, connection.threadId);
      connection.destroy();
    },
  };
  try {
    await command(
      `SET time_zone = ${inUtc ? "'+00:00'" : "@@time_zone"} ${timeLimit(LeaseContext.timeoutSeconds(task))}`,
    );
  } catch (error) {
    connection.destroy();
    throw error;
  }
  return session;
}
