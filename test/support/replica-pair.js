const { startMysqlServer } = require("./mysql-server.js");

const MARIADB = {
  position: "SHOW MASTER STATUS",
  follow: (port, file, at) => [
    `CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ${port}, MASTER_USER = 'root', MASTER_CONNECT_RETRY = 1,
       MASTER_LOG_FILE = '${file}', MASTER_LOG_POS = ${at}`,
    "START SLAVE",
  ],
  waitFor: "MASTER_POS_WAIT",
  promote: ["STOP SLAVE", "RESET SLAVE ALL"],
};
const MYSQL = {
  position: "SHOW BINARY LOG STATUS",
  follow: (port, file, at) => [
    `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ${port}, SOURCE_USER = 'root',
       SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 1000, SOURCE_LOG_FILE = '${file}', SOURCE_LOG_POS = ${at}`,
    "START REPLICA",
  ],
  waitFor: "SOURCE_POS_WAIT",
  promote: ["STOP REPLICA", "RESET REPLICA ALL"],
};

/** A primary and its read-only replica, on loopback. The user "app" has every right on data, and none on the server. */
async function startReplicaPair() {
  const start = (id) =>
    startMysqlServer([`--server-id=${id}`, "--log-bin=binlog", "--relay-log=relay", "--binlog-format=ROW"]);
  const [primary, replica] = await Promise.all([start(1), start(2)]);
  const words = primary.isMariadb ? MARIADB : MYSQL;

  async function follow(follower, leader) {
    const [{ File, Position }] = await leader.query(words.position);
    await follower.query("SET GLOBAL read_only = 1", ...words.follow(leader.port, File, Position));
  }

  async function catchUp() {
    const [{ File, Position }] = await pair.primary.query(words.position);
    const [{ waited }] = await pair.replica.query(`SELECT ${words.waitFor}('${File}', ${Position}, 120) AS waited`);
    if (waited === null || waited < 0) throw new Error("The replica does not catch up.");
  }

  const pair = {
    primary,
    replica,
    /** Makes the primary read-only, with the replica close behind. */
    async demote() {
      await catchUp();
      await pair.primary.query("SET GLOBAL read_only = 1");
    },
    /** After `demote`: the two swap their roles, and nothing is lost. */
    async promote() {
      await catchUp();
      await pair.replica.query(...words.promote);
      await follow(pair.primary, pair.replica);
      await pair.replica.query("SET GLOBAL read_only = 0");
      [pair.primary, pair.replica] = [pair.replica, pair.primary];
    },
    remove: () => Promise.all([primary.remove(), replica.remove()]),
  };
  await follow(replica, primary);
  await primary.query(
    "CREATE USER app@'127.0.0.1'",
    "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE VIEW ON *.* TO app@'127.0.0.1'",
  );
  return pair;
}

module.exports = { startReplicaPair };
