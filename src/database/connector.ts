import type { DataSource, QueryRunner } from "typeorm";
import type { Dialect } from "./dialect";
import type { Trouble } from "./trouble";

export type Work<T> = (runner: QueryRunner) => Promise<T>;

export interface Connector {
  readonly dataSource: DataSource;
  readonly dialect: Dialect;
  /** Settings of the server that work, but that its operator should hear of. */
  readonly warnings: string[];
  /** Gives the work a connection that nothing else uses meanwhile. */
  use<T>(work: Work<T>): Promise<T>;
  /** Runs the work while no other gateway migrates. */
  useAlone<T>(work: Work<T>): Promise<T>;
  /** The database's time, as of the last pulse. */
  now(): number;
  /** Samples the database's clock, and says what keeps it from writing. Rejects if it does not answer. */
  pulse(): Promise<Trouble | null>;
  /** Null if the error is the work's own. */
  troubleOf(error: unknown): Trouble | null;
  close(): Promise<void>;
}
