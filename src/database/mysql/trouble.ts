import { CONTENTION, DISCONNECTED, READ_ONLY, UNWRITABLE, type Trouble } from "../trouble";

export const LOCK_WAIT_TIMEOUT = 1205;
export const PACKET_TOO_LARGE = 1153;

export const RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE VIEW";

const lasting = (state: string): Trouble => ({ state, remedy: null });

const TROUBLES: [numbers: number[], trouble: Trouble][] = [
  // A deadlock, a duplicate key from a racing insert, a row changed since it was read, and a conflict in a group.
  [[LOCK_WAIT_TIMEOUT, 1213, 1062, 1020, 3101], CONTENTION],
  // Too many connections, in all or for this user; a shutdown; a killed query or connection; an idle timeout.
  [[1040, 1203, 1226, 1053, 1317, 1927, 4031], DISCONNECTED],
  // A Galera node that has left its cluster, and a commit whose fate the server or its group cannot tell.
  [[1047, 1180, 3100], DISCONNECTED],
  // The server, the transaction, the storage engine or the table.
  [[1290, 1792, 1836, 1874, 1036], READ_ONLY],
  // A full disk or table, and a storage engine error.
  [[1021, 1114, 1030], UNWRITABLE],
  [[1044, 1142, 1143], lasting(`denies its user a right. Tickgate needs ${RIGHTS}`)],
  [[1665], lasting("has binlog_format=STATEMENT. Tickgate needs ROW or MIXED")],
  [[1071, 1709], lasting("allows only short index keys. Tickgate needs innodb_default_row_format=DYNAMIC")],
  [[1969, 3024], lasting("ended a statement at its time limit. Raise max_statement_time or max_execution_time")],
];

export function troubleOf(error: unknown): Trouble | null {
  const { errno = 0, fatal, syscall } = error as { errno?: number; fatal?: boolean; syscall?: string };
  const [, known] = TROUBLES.find(([numbers]) => numbers.includes(errno)) ?? [];
  return known ?? (fatal || syscall ? DISCONNECTED : null);
}
