const { createConnection } = require("mysql2/promise");

/** The workers keep databases for reuse, and a server that is not the tests' own outlives them. */
async function dropSpares() {
  const connection = await createConnection(process.env.TICKGATE_TEST_DATABASE);
  const [rows] = await connection.query({ sql: "SHOW DATABASES", rowsAsArray: true });
  const ofThisRun = rows.flat().filter((name) => name.startsWith(process.env.TICKGATE_TEST_PREFIX));
  for (const name of ofThisRun) await connection.query(`DROP DATABASE ${name}`);
  await connection.end();
}

module.exports = () => globalThis.mysqlServer?.remove() ?? dropSpares();
