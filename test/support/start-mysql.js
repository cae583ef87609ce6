const { randomUUID } = require("node:crypto");
const { startMysqlServer } = require("./mysql-server.js");
const { scratchFolder } = require("./scratch.js");

module.exports = async () => {
  process.env.TICKGATE_TEST_PREFIX = `tickgate_test_${randomUUID().slice(0, 8)}_`;
  if (process.env.TICKGATE_TEST_DATABASE) return;
  globalThis.mysqlServer = await startMysqlServer([], { within: scratchFolder() });
  process.env.TICKGATE_TEST_DATABASE = globalThis.mysqlServer.url;
};
