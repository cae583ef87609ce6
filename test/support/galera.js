const { existsSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { findOnPath } = require("./engines.js");
const { freePort, startMysqlServer } = require("./mysql-server.js");

const PROVIDER = ["/usr/lib/galera/libgalera_smm.so", "/usr/lib64/galera-4/libgalera_smm.so"].find(existsSync);

/** Whether the server on PATH is MariaDB, with Galera's library beside it. */
const hasGalera = () => PROVIDER !== undefined && /mariadbd$/.test(findOnPath("mariadbd", "mysqld") ?? "");

/** Starts a Galera node that listens on loopback only: the first of a cluster, or one that joins `first`. */
async function startGaleraNode(first) {
  const [groupPort, transferPort, copyPort] = [await freePort(), await freePort(), await freePort()];
  const provider = [
    `gmcast.listen_addr=tcp://127.0.0.1:${groupPort}`,
    `ist.recv_addr=127.0.0.1:${transferPort}`,
    `ist.recv_bind=127.0.0.1:${transferPort}`,
    "gcache.size=16M",
    "evs.suspect_timeout=PT30S",
    "evs.inactive_timeout=PT60S",
    "evs.install_timeout=PT60S",
  ];
  const flags = [
    "--wsrep-on=ON",
    `--wsrep-provider=${PROVIDER}`,
    `--wsrep-provider-options=${provider.join(";")}`,
    `--wsrep-cluster-address=gcomm://${first ? `127.0.0.1:${first.groupPort}` : ""}`,
    `--wsrep-node-address=127.0.0.1:${groupPort}`,
    "--wsrep-sst-method=rsync",
    `--wsrep-sst-receive-address=127.0.0.1:${copyPort}`,
    "--binlog-format=ROW",
    "--innodb-autoinc-lock-mode=2",
  ];
  // The rsync that fills a joiner gives up root's rights, and could not write to root's folder.
  const node = await startMysqlServer(flags, { accountForRoot: "mysql" });
  while ((await node.query("SHOW STATUS LIKE 'wsrep_ready'"))[0].Value !== "ON") await sleep(50);
  return Object.assign(node, { groupPort });
}

module.exports = { hasGalera, startGaleraNode };
