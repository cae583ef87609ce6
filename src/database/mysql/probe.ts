import { once } from "node:events";
import type { Socket } from "node:net";
import { createConnection, type Connection, type RowDataPacket } from "mysql2";
import { within } from "../deadline";
import type { MysqlLocation } from "../location";
import { MIGRATIONS_TABLE } from "../migrations";
import { CONTENTION, DISCONNECTED, LOCKED, READ_ONLY, type Trouble } from "../trouble";
import { connectionOptions, explainLogin } from "./login";
import { ServerClock } from "./server-clock";
import { SERVER_VARIABLES, type ServerVariables } from "./server-settings";
import { setUpSession } from "./session-settings";
import { LOCK_WAIT_TIMEOUT, troubleOf } from "./trouble";

const ANSWER_WITHIN_MS = 3000;
const LOCK_WAIT_SECONDS = 1;
// UTC_TIMESTAMP is free of the session's zone. An administrator can write to a read-only server, so the flag is read too.
const STATE = `SELECT CAST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) / 1000 AS DOUBLE) AS now,
  CONCAT(@@read_only) NOT IN ('0', 'OFF') AS readOnly`;

/** Neither changes or logs anything. The first waits for a lock on any table, and the second for one on commits. */
const trialWrites = (tables: string[]) => [
  `SELECT 1 FROM ${tables.join()} WHERE FALSE FOR UPDATE`,
  `INSERT IGNORE INTO ${MIGRATIONS_TABLE} SELECT * FROM ${MIGRATIONS_TABLE}`,
];

/** The rights that nothing else needs at a start. */
const TRIAL_RIGHTS = [`EXPLAIN UPDATE ${MIGRATIONS_TABLE} SET name = name`, `EXPLAIN DELETE FROM ${MIGRATIONS_TABLE}`];

type Ask = (statement: string) => Promise<RowDataPacket[]>;

/** Looks at the server on a connection of its own, so that a busy pool does not look like an outage. */
export class Probe {
  private readonly clock = new ServerClock();
  private connection: Connection | null = null;
  private hasRights = false;
  private closed = false;

  constructor(private readonly location: MysqlLocation) {}

  now(): number {
    return this.clock.now();
  }

  readVariables(): Promise<ServerVariables> {
    return this.talk(async (ask) => {
      const rows = await ask(`SHOW VARIABLES WHERE Variable_name IN ('${SERVER_VARIABLES.join("','")}')`);
      return Object.fromEntries(rows.map((row) => [String(row.Variable_name), String(row.Value)]));
    });
  }

  /** Samples the server's clock, and says whether it is read-only. */
  readState(): Promise<Trouble | null> {
    return this.talk(async (ask) => {
      const sent = performance.now();
      const [row] = await ask(STATE);
      this.clock.record(Number(row?.now), sent);
      return row?.readOnly ? READ_ONLY : null;
    });
  }

  tryWriting(tables: string[]): Promise<Trouble | null> {
    return this.talk(async (ask) => {
      try {
        for (const statement of [...trialWrites(tables), ...(this.hasRights ? [] : TRIAL_RIGHTS)]) await ask(statement);
        this.hasRights = true;
        return null;
      } catch (error) {
        if ((error as { errno?: number }).errno === LOCK_WAIT_TIMEOUT) return LOCKED;
        const trouble = troubleOf(error);
        if (trouble === DISCONNECTED) throw error;
        return trouble === CONTENTION ? null : trouble;
      }
    });
  }

  private async talk<T>(work: (ask: Ask) => Promise<T>): Promise<T> {
    if (this.closed) throw new Error("the gateway is shutting down");
    const talking = this.connect().then((connection) =>
      work(async (statement) => (await connection.promise().query<RowDataPacket[]>(statement))[0]),
    );
    try {
      return await within(ANSWER_WITHIN_MS, talking, () => new Error("the server does not answer"));
    } catch (error) {
      this.drop();
      throw explainLogin(error as Error);
    }
  }

  private async connect(): Promise<Connection> {
    if (this.connection) return this.connection;
    const connection = createConnection(connectionOptions(this.location)).on("error", () => undefined);
    this.connection = connection;
    await once(connection, "connect");
    await setUpSession(connection, LOCK_WAIT_SECONDS);
    return connection;
  }

  /** The driver's own `destroy` only half closes the socket, which a server that hangs would keep open. */
  private drop(): void {
    (this.connection as { stream?: Socket } | null)?.stream?.destroy();
    this.connection = null;
  }

  /** The next look is on a new connection, which a proxy may send to another server. */
  hangUp(): void {
    this.connection?.end(() => undefined);
    this.drop();
  }

  close(): void {
    this.closed = true;
    this.hangUp();
  }
}
