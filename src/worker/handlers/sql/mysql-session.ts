import { addAbortSignal } from "node:stream";
import { type Connection, createConnection, type FieldPacket, type ResultSetHeader } from "mysql2";
import { checkColumns, type MysqlAddress, type Row, type Session, untilAborted, type Value } from "./session";

const UNCHECKED_KEY =
  "The server needs TLS or an unchecked key for this password. " +
  "Add ?tls=true to the URL, or ?allowPublicKeyRetrieval=true on a network that you trust.";

function connect(address: MysqlAddress): Connection {
  const { host, port, socketPath, user, password, database, tls, allowPublicKeyRetrieval } = address;
  return createConnection({
    ...{ host, port, socketPath, user, password, database, allowPublicKeyRetrieval, charset: "utf8mb4" },
    ssl: tls || undefined,
    // Whatever a JavaScript number or date would round stays the server's own text.
    supportBigNumbers: true,
    dateStrings: true,
    jsonStrings: true,
    flags: ["-LOCAL_FILES"],
  });
}

/** A server notices that its client has gone only when the statement ends, and holds its locks until then. */
function interrupt(address: MysqlAddress, threadId: number): void {
  const other = connect(address).on("error", () => {});
  other.query("KILL ?", [threadId], () => other.destroy());
}

/** The driver binds a number as a DOUBLE, which from 16 digits on a text column would keep as "1.8e15". */
const isLong = (value: Value) => Number.isSafeInteger(value) && Math.abs(value as number) >= 1e15;
const bound = (values: Value[]) =>
  values.map((value) => (value instanceof Uint8Array ? Buffer.from(value) : isLong(value) ? String(value) : value));

export async function openMysql(address: MysqlAddress, inUtc: boolean, stop: AbortSignal): Promise<Session> {
  const broken = new AbortController();
  const signal = AbortSignal.any([stop, broken.signal]);
  const connection = connect(address).on("error", (error) => broken.abort(error));
  const calls = connection.promise();
  const command = async (sql: string) => void (await untilAborted(signal, () => calls.query(sql)));
  let reading = false;

  const session: Session = {
    engine: "mysql",
    begin: () => command("BEGIN"),
    commit: () => command("COMMIT"),
    async run(sql, values) {
      const [result] = await untilAborted(signal, () => calls.execute<ResultSetHeader>(sql, bound(values)));
      return result.affectedRows ?? 0;
    },
    async *pages(sql, values, size) {
      reading = true;
      let page: Row[] = [];
      let columns: string[] = [];
      try {
        const query = connection.execute(sql, bound(values));
        query.on("fields", (fields?: FieldPacket[]) => (columns = fields?.map(({ name }) => name) ?? columns));
        for await (const row of addAbortSignal(signal, query.stream())) {
          if (page.length === 0) checkColumns(columns);
          if (page.push(row as Row) < size) continue;
          yield page;
          page = [];
        }
      } catch (error) {
        throw signal.aborted ? signal.reason : error;
      }
      reading = false;
      if (page.length > 0) yield page;
    },
    async close() {
      if (!signal.aborted && !reading) return calls.end().catch(() => connection.destroy());
      if (connection.threadId) interrupt(address, connection.threadId);
      connection.destroy();
    },
  };
  try {
    await command(inUtc ? "SET time_zone = '+00:00'" : "DO 0");
  } catch (error) {
    connection.destroy();
    throw String(error).includes("allowPublicKeyRetrieval") ? new Error(UNCHECKED_KEY) : error;
  }
  return session;
}
