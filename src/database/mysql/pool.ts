import type { Socket } from "node:net";
import type { PoolConnection } from "mysql2";
import type { DataSource, QueryRunner } from "typeorm";
import { SECOND } from "../../rules";
import type { Work } from "../connector";
import { within } from "../deadline";
import { setUpSession } from "./session-settings";

/** A write outwaits a short backup lock. By the end of this wait, the probe has noticed a long one. */
export const LOCK_WAIT_SECONDS = 2;

export class Pool {
  private readonly sockets = new Set<Socket>();
  private readonly retired = new WeakSet<Socket>();
  /** The way to refuse each call that waits for a connection. */
  private readonly waiting = new Set<(outage: Error) => void>();
  private outage: Error | null = null;

  constructor(private readonly dataSource: DataSource) {}

  async use<T>(work: Work<T>): Promise<T> {
    if (this.outage) throw this.outage;
    const acquired = this.acquire();
    const runner = await new Promise<QueryRunner>((resolve, reject) => {
      this.waiting.add(reject);
      acquired.finally(() => this.waiting.delete(reject)).then(resolve, reject);
    }).catch((error: unknown) => {
      // The pool may hand the connection over long after the call was refused.
      acquired.then((late) => late.release()).catch(() => undefined);
      throw error;
    });
    try {
      return await work(runner);
    } finally {
      await runner.release();
    }
  }

  private async acquire(): Promise<QueryRunner> {
    for (;;) {
      const runner = this.dataSource.createQueryRunner();
      try {
        const connection = (await runner.connect()) as PoolConnection & { stream: Socket };
        const socket = connection.stream;
        if (!this.retired.has(socket)) {
          if (!this.sockets.has(socket)) await this.setUp(connection, socket);
          return runner;
        }
        connection.destroy();
      } catch (error) {
        await runner.release();
        throw error;
      }
      await runner.release();
    }
  }

  /** These statements are no part of any operation's work, so they pass TypeORM's log by. */
  private async setUp(connection: PoolConnection, socket: Socket): Promise<void> {
    // The driver listens for one error only, and a second would end the process. Statements hear of theirs anyway.
    connection.on("error", () => undefined);
    this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
    try {
      await setUpSession(connection, LOCK_WAIT_SECONDS);
    } catch (error) {
      socket.destroy(error as Error);
      throw error;
    }
  }

  /** No connection that is open now gets new work. A proxy keeps each on the server that it first reached. */
  retire(): void {
    for (const socket of this.sockets) this.retired.add(socket);
  }

  /** Fails every call until `resume`. A server that hangs would otherwise hold those in flight for good. */
  suspend(outage: Error): void {
    this.outage = outage;
    for (const socket of this.sockets) socket.destroy(outage);
    for (const refuse of this.waiting) refuse(outage);
  }

  resume(): void {
    this.outage = null;
  }

  async close(): Promise<void> {
    if (this.dataSource.isInitialized)
      await within(SECOND, this.dataSource.destroy(), () => new Error("The pool does not close")).catch(
        () => undefined,
      );
    for (const socket of this.sockets) socket.destroy();
  }
}
