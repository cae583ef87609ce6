const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { mkdtempSync, rmSync } = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { createConnection } = require("mysql2/promise");
const { findOnPath } = require("./engines.js");

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

function untilReady(child) {
  let log = "";
  return new Promise((resolve, reject) => {
    child.once("exit", () => reject(new Error(`The database server ended:\n${log}`)));
    child.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-8000);
      if (/ready for connections[^]*port: [1-9]/.test(log)) resolve();
    });
  });
}

/**
 * Starts a private MariaDB or MySQL on a free loopback port, in a temporary folder.
 * Its zone and default charset are awkward on purpose, so that code which leans on either fails.
 */
async function startMysqlServer(extraFlags = [], { accountForRoot = "root", within = os.tmpdir() } = {}) {
  const program = findOnPath("mariadbd", "mysqld");
  const isMariadb = /mariadb/i.test(execFileSync(program, ["--version"], { encoding: "utf8" }));
  const folder = mkdtempSync(path.join(within, "tickgate-mysql-"));
  const port = await freePort();
  // A server that starts deletes the temporary tables in its tmpdir, whoever made them.
  const base = ["--no-defaults", `--datadir=${folder}/data`, `--tmpdir=${folder}`];
  if (process.getuid?.() === 0) {
    execFileSync("chown", [accountForRoot, folder]);
    base.push(`--user=${accountForRoot}`);
  }
  if (isMariadb) {
    const installer = findOnPath("mariadb-install-db", "mysql_install_db");
    execFileSync(installer, [...base, "--auth-root-authentication-method=normal", "--skip-test-db"], { stdio: "pipe" });
  } else {
    execFileSync(program, [...base, "--initialize-insecure"], { stdio: "pipe" });
  }
  const flags = [
    ...base,
    `--port=${port}`,
    `--socket=${folder}/socket`,
    "--bind-address=127.0.0.1",
    "--default-time-zone=+08:00",
    "--character-set-server=utf8mb3",
    "--max-connections=500",
    ...(isMariadb ? [] : ["--mysqlx=OFF"]),
    ...extraFlags,
  ];

  let child;
  const server = {
    url: `mysql://root@127.0.0.1:${port}`,
    port,
    isMariadb,
    /** Runs statements as root, on a connection that lasts just as long. Returns the rows of the last. */
    async query(...statements) {
      const connection = await createConnection({ socketPath: `${folder}/socket`, user: "root", decimalNumbers: true });
      try {
        let rows;
        for (const statement of statements) [rows] = await connection.query(statement);
        return rows;
      } finally {
        await connection.end();
      }
    },
    get pid() {
      return child.pid;
    },
    /** Starts the server on the data that it has; after `kill`, this is a crash recovery. */
    start() {
      child = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
      return untilReady(child);
    },
    async kill() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    async remove() {
      await server.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

module.exports = { freePort, startMysqlServer };
