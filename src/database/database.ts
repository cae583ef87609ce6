import { setImmediate, setTimeout } from "node:timers/promises";
import { QueryFailedError } from "typeorm";
import { badInput, Refusal, SECOND, type Clock } from "../rules";
import { Availability } from "./availability";
import { runningClock } from "./clock";
import type { Connector, Work } from "./connector";
import { createDataSource, type StatementListener } from "./data-source";
import { describeLocation, parseLocation } from "./location";
import { migrate } from "./migrate";
import { connectMysql } from "./mysql/connector";
import type { Watch } from "./older-gateways";
import { Reader, type Link } from "./reader";
import { Session } from "./session";
import { connectSqlite } from "./sqlite/connector";
import { DISCONNECTED, maybeSaved, nothingSaved, unavailable, type Trouble } from "./trouble";

const RETRY_FOR_MS = 12 * SECOND;
const RECONNECTS = 3;

interface DatabaseOptions {
  clock?: Clock;
  onStatement?: StatementListener;
  onWait?: Watch["onWait"];
}

function troubleOf(connector: Connector, error: unknown): Trouble | null {
  if (error instanceof Refusal) return null;
  return connector.troubleOf(error instanceof QueryFailedError ? error.driverError : error);
}

export class Database {
  readonly clock: Clock;
  /** For reads outside a transaction. Inside one, on SQLite, it would wait for its own turn forever. */
  readonly reader: Reader;
  readonly availability: Availability;
  onTiming: (kind: "read" | "transaction", seconds: number) => void = () => undefined;

  private closed = false;

  private constructor(
    private readonly connector: Connector,
    injectedClock?: Clock,
  ) {
    this.clock = injectedClock ?? runningClock(() => connector.now());
    this.availability = new Availability(connector, this.clock, injectedClock !== undefined);
    this.reader = new Reader({ ...connector, use: (work) => this.persist("read", work) });
  }

  static async open(url: string, { clock, onStatement, onWait }: DatabaseOptions = {}): Promise<Database> {
    const location = parseLocation(url);
    const dataSource = createDataSource(location, onStatement ?? (() => undefined));
    let connector: Connector | undefined;
    try {
      connector = await (location.engine === "sqlite"
        ? connectSqlite(location, dataSource)
        : connectMysql(location, dataSource));
      await migrate(connector, { clock: clock ?? runningClock(connector.now.bind(connector)), onWait });
      const obstacle = await connector.pulse();
      if (obstacle) throw new Error(`it ${obstacle.state}`);
      return new Database(connector, clock);
    } catch (error) {
      await connector?.close();
      if (error instanceof Refusal) throw error;
      const { message, code } = error as NodeJS.ErrnoException;
      const trouble = connector && troubleOf(connector, error);
      const reason = trouble ? `it ${trouble.state} (${message})` : message || code;
      throw badInput("database", `cannot open ${describeLocation(location)}: ${reason}.`);
    }
  }

  get singleWriter(): boolean {
    return this.connector.dialect.singleWriter;
  }

  get warnings(): string[] {
    return this.connector.warnings;
  }

  /** Commits the work or none of it. The work may run more than once, so it must change nothing outside. */
  async transaction<T>(work: (link: Link) => Promise<T>): Promise<T> {
    // SQLite answers without ever leaving the event loop's turn, so a series of transactions would starve the sockets.
    if (this.singleWriter) await setImmediate();
    // A commit that hangs keeps its connection, while its caller is let go.
    return new Promise((resolve, giveUp) => {
      this.persist("transaction", this.inTransaction(work, giveUp)).then(resolve, giveUp);
    });
  }

  private inTransaction<T>(work: (link: Link) => Promise<T>, giveUp: (error: Error) => void): Work<T> {
    const { dataSource, dialect } = this.connector;
    return async (runner) => {
      // It may have come up during the wait for a connection.
      if (this.availability.obstacle) throw nothingSaved(this.availability.obstacle);
      await runner.query(dialect.singleWriter ? "BEGIN IMMEDIATE" : "BEGIN");
      let committing = false;
      try {
        const result = await work({ dataSource, dialect, use: (statement) => statement(runner) });
        committing = true;
        await this.availability.watchCommit(runner.query("COMMIT"), giveUp);
        return result;
      } catch (error) {
        // The engine may have rolled back already, or the connection may be gone.
        await runner.query("ROLLBACK").catch(() => undefined);
        if (!committing || troubleOf(this.connector, error) !== DISCONNECTED) throw error;
        throw maybeSaved("went away during the commit", error);
      }
    };
  }

  /** A transaction for writes that have no events. */
  write<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.transaction((link) => work(new Session(link)));
  }

  /** Runs the work again after a deadlock or on another connection, and turns what is left into UNAVAILABLE. */
  private async persist<T>(kind: "read" | "transaction", work: Work<T>): Promise<T> {
    const began = performance.now();
    for (let tries = 1, reconnects = 0; ; tries++) {
      if (this.closed) throw unavailable("This gateway is shutting down. Try again, or try another.");
      // Writes wait here, on one shared pulse, and leave the connections to the reads.
      if (kind === "transaction" && this.availability.obstacle) await this.availability.confirm();
      try {
        const result = await this.connector.use(work);
        this.onTiming(kind, (performance.now() - began) / SECOND);
        return result;
      } catch (error) {
        const trouble = troubleOf(this.connector, error);
        if (trouble === null) throw error;
        const again = trouble.remedy === "retry" || (trouble.remedy === "reconnect" && reconnects++ < RECONNECTS);
        if (!again || performance.now() - began > RETRY_FOR_MS) {
          this.availability.noteBreak();
          throw nothingSaved(trouble, error);
        }
        await setTimeout(Math.random() * Math.min(2 ** tries, 100));
      }
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    this.availability.stop();
    await this.connector.close();
  }
}
