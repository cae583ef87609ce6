import { badInput } from "../../rules";

const MEGABYTE = 2 ** 20;
const PACKET_BYTES = 16 * MEGABYTE;

export const SERVER_VARIABLES = [
  "version",
  "max_allowed_packet",
  "innodb_flush_log_at_trx_commit",
  "auto_increment_increment",
  "wsrep_on",
  "wsrep_auto_increment_control",
] as const;

/** As a session of Tickgate's sees them. A server leaves out those that it does not have. */
export type ServerVariables = Partial<Record<(typeof SERVER_VARIABLES)[number], string>>;

export interface Server {
  isMariadb: boolean;
  packetBytes: number;
  warnings: string[];
}

export const PACKET_ADVICE = `Tickgate needs max_allowed_packet=${PACKET_BYTES / MEGABYTE}M or more for its largest writes`;

/** Refuses a server on which Tickgate would go wrong with no error. */
export function checkServer(variables: ServerVariables): Server {
  const { version = "", wsrep_on, wsrep_auto_increment_control, auto_increment_increment } = variables;
  const isMariadb = /mariadb/i.test(version);
  if (version.localeCompare(isMariadb ? "10.6" : "8.0.17", "en", { numeric: true }) < 0) {
    throw badInput(
      "database",
      `the server is version ${version}. Tickgate needs MySQL 8.0.17 or MariaDB 10.6, or later.`,
    );
  }
  // MariaDB lists the ids of the rows that it inserts. MySQL tells only the first.
  if (
    !isMariadb &&
    ((wsrep_on === "ON" && wsrep_auto_increment_control === "ON") || auto_increment_increment !== "1")
  ) {
    throw badInput(
      "database",
      "the server overrides auto_increment_increment, so the ids of new rows cannot be known. " +
        "On a Galera cluster of MySQL, set wsrep_auto_increment_control=OFF.",
    );
  }

  const packetBytes = Number(variables.max_allowed_packet);
  const warnings = [
    packetBytes < PACKET_BYTES && `The database takes statements of up to ${packetBytes} bytes. ${PACKET_ADVICE}.`,
    variables.innodb_flush_log_at_trx_commit !== "1" &&
      "The database's innodb_flush_log_at_trx_commit is not 1, so a crash can lose writes that were acknowledged.",
    wsrep_on === "ON" && "The database is a Galera node. Its locks hold on that node only: send every gateway to it.",
  ];
  return { isMariadb, packetBytes, warnings: warnings.filter((warning) => warning !== false) };
}
