import { rmSync } from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { createConnection } from "mysql2/promise";
import { findOnPath } from "../../support/engines.js";
import { startMysqlServer } from "../../support/mysql-server.js";
import { startReplicaPair } from "../../support/replica-pair.js";

function openSqlite(folder) {
  return {
    description: "SQLite, with one gateway",
    gateways: 1,
    server: null,
    async createDatabase(name) {
      const file = path.join(folder, `${name}.db`);
      return {
        url: `sqlite:${file}`,
        async query(statement) {
          const connection = new Sqlite(file, { readonly: true });
          try {
            return connection.prepare(statement).all();
          } finally {
            connection.close();
          }
        },
        drop: async () => ["", "-wal", "-shm"].forEach((suffix) => rmSync(file + suffix, { force: true })),
      };
    },
    close: async () => undefined,
  };
}

async function openMysql(withReplica) {
  // Debian keeps the server where an ordinary user's PATH does not look.
  process.env.PATH += `${path.delimiter}/usr/sbin`;
  if (!findOnPath("mariadbd", "mysqld"))
    throw new Error("Neither mariadbd nor mysqld is on PATH. Install one, or pass --engine sqlite.");
  const pair = withReplica ? await startReplicaPair() : null;
  const single = pair ? null : await startMysqlServer();
  const primary = () => pair?.primary ?? single;
  async function query(uri, statement) {
    const connection = await createConnection({ uri, decimalNumbers: true });
    const [rows] = await connection.query(statement).finally(() => connection.end());
    return rows;
  }
  const [{ version }] = await query(primary().url, "SELECT VERSION() AS version");
  return {
    description: `${/mariadb/i.test(version) ? "MariaDB" : "MySQL"} ${version.split("-")[0]}, with three gateways${pair ? " and a replica" : ""}`,
    gateways: 3,
    pair,
    get server() {
      return primary();
    },
    async createDatabase(name) {
      await query(primary().url, `CREATE DATABASE ${name}`);
      const ask = (statement) => query(`${primary().url}/${name}`, statement);
      // root could go on writing to a server that is read-only.
      const url = Object.assign(new URL(`${primary().url}/${name}`), pair && { username: "app" }).href;
      return { url, query: ask, drop: () => ask(`DROP DATABASE ${name}`) };
    },
    close: () => (pair ?? single).remove(),
  };
}

/** What the seeds of one run share. The MySQL server is always a private one, since it gets killed. */
export const openEngine = ({ engine, folder, kinds, faults }) =>
  engine === "sqlite" ? openSqlite(folder) : openMysql(faults > 0 && kinds.includes("switchover"));
