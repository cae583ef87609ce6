import { BetterSqlite3QueryRunner } from "typeorm/driver/better-sqlite3/BetterSqlite3QueryRunner";
import { MysqlQueryRunner } from "typeorm/driver/mysql/MysqlQueryRunner";
import { engine, type TestGateway } from "./gateway";

export const MB = 2 ** 20;

/** What went between the gateway and its database. */
export interface Traffic {
  statements: string[];
  rowsRead: number;
  bytesRead: number;
  bytesSent: number;
}

const none = (): Traffic => ({ statements: [], rowsRead: 0, bytesRead: 0, bytesSent: 0 });

/** SQLite packs many rows into one cell. */
const rowsIn = (raw: any[]) =>
  raw.reduce((sum, row) => sum + ("packed" in row ? JSON.parse(`[${row.packed ?? ""}]`).length : 1), 0);

/**
 * Counts at the driver, for some work and the background work that it causes. `transactions` has those that committed,
 * and `turns` the bytes of each turn of the event loop. `only` says which statements count.
 */
export async function trafficOf<T>(gateway: TestGateway, work: () => Promise<T>, only = /^/) {
  await gateway.clock.settle();
  const prototype: any = (engine === "sqlite" ? BetterSqlite3QueryRunner : MysqlQueryRunner).prototype;
  const { query } = prototype;
  const total = none();
  const transactions: Traffic[] = [];
  const open = new Map<object, Traffic>();
  const turns: { statements: number; bytes: number }[] = [];
  let turn: (typeof turns)[number] | null = null;

  prototype.query = async function (text: string, parameters: unknown[] = [], structured?: boolean) {
    if (text.startsWith("BEGIN")) open.set(this, none());
    const result = await query.call(this, text, parameters, structured);
    if (!only.test(text)) return result;
    const raw = structured ? result.raw : result;
    const rows = Array.isArray(raw) ? raw : [];
    const [read, sent] = [JSON.stringify(rows).length, text.length + parameters.join().length];
    for (const traffic of [total, open.get(this) ?? none()]) {
      traffic.statements.push(text.slice(0, 1000));
      traffic.rowsRead += rowsIn(rows);
      traffic.bytesRead += read;
      traffic.bytesSent += sent;
    }
    if (!turn) {
      turns.push((turn = { statements: 0, bytes: 0 }));
      setImmediate(() => (turn = null));
    }
    turn.statements++;
    turn.bytes += read + sent;
    if (text === "COMMIT") transactions.push(open.get(this) ?? none());
    if (text === "COMMIT" || text === "ROLLBACK") open.delete(this);
    return result;
  };
  try {
    const result = await work();
    await gateway.clock.settle();
    const largest = Math.max(0, ...transactions.map(({ bytesRead, bytesSent }) => bytesRead + bytesSent));
    return { result, ...total, transactions, largest, turns };
  } finally {
    prototype.query = query;
  }
}
