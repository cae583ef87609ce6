import type { Connection } from "mysql2";

/** Whatever the server's own defaults are, every connection gets these. */
const SETTINGS = {
  // These bound how long a frozen gateway can hold locks.
  innodb_lock_wait_timeout: 3,
  wait_timeout: 5,
  net_read_timeout: 5,
  net_write_timeout: 5,
  // It must not have NO_BACKSLASH_ESCAPES, under which the driver's escaping would be wrong.
  sql_mode: "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
  auto_increment_increment: 1,
  autocommit: 1,
  completion_type: "'NO_CHAIN'",
  // Guards for people at a prompt, which would cut results short or refuse statements.
  sql_select_limit: "18446744073709551615",
  sql_big_selects: 1,
  sql_safe_updates: 0,
  sql_auto_is_null: 0,
};

/** `lockWaitSeconds` is for locks on a whole table or server, such as a backup takes. */
export async function setUpSession(connection: Connection, lockWaitSeconds: number): Promise<void> {
  const settings = Object.entries({ ...SETTINGS, lock_wait_timeout: lockWaitSeconds });
  const session = connection.promise();
  await session.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  // A server may be set to ignore the character set that a client asks for at login.
  await session.query("SET NAMES utf8mb4");
  const assignments = settings.map(([name, value]) => `${name} = ${value}`).join(", ");
  // MariaDB turns a list of 1,000 values into a join, for which it may scan the table in spite of a forced index.
  await session.query(`SET SESSION ${assignments} /*M!100318 , in_predicate_conversion_threshold = 0 */`);
}
