import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { spendTurn, takeTurn, turnIsOver } from "../../database";
import type { Credentials } from "../../graphql/execution/identify";
import { cutText, LIMITS, weight } from "../../rules";

const MESSAGE_WEIGHT = weight(25);
/** The rest of a turn is left for the calls that have begun, or they would pile up behind the new ones. */
const MESSAGES_SHARE = 0.25;
const ANONYMOUS_UNSENT_BYTES = 1024 * 1024;

/** One client's socket: what is known of it, and how fast it is read from and written to. */
export class Peer {
  stage: "opened" | "greeting" | "acknowledged" = "opened";
  /** The way to end each open operation, by its id. */
  readonly operations = new Map<string, () => void>();
  subscriptions = 0;
  /** Null once it has shown a valid key. Until then, calling this lifts the limits on a socket without one. */
  trust: (() => void) | null = null;
  /** Messages that wait for a turn of the event loop. */
  private waiting = 0;

  constructor(
    readonly socket: WebSocket,
    readonly connection: Duplex,
    readonly credentials: Credentials,
  ) {}

  get open(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Messages of one turn leave in one system call. A reader that falls behind is waited for, which holds it back in the log. */
  send(data: string): Promise<void> | void {
    const { socket, connection } = this;
    // A client that asks and never reads would have its replies pile up here.
    if (socket.bufferedAmount > (this.trust ? ANONYMOUS_UNSENT_BYTES : LIMITS.replyBytes)) socket.terminate();
    if (!this.open) return;
    if (!connection.writableCorked) {
      connection.cork();
      process.nextTick(() => connection.uncork());
    }
    if (connection.writableNeedDrain) return new Promise((resolve) => socket.send(data, () => resolve()));
    socket.send(data);
  }

  /** After a restart, thousands subscribe at once. Their messages keep their order, and no more are read while any wait. */
  async awaitTurn(): Promise<void> {
    if (this.waiting === 0 && !turnIsOver(MESSAGES_SHARE)) return spendTurn(MESSAGE_WEIGHT);
    if (this.waiting++ === 0) this.socket.pause();
    await takeTurn(MESSAGE_WEIGHT, MESSAGES_SHARE);
    if (--this.waiting === 0) this.socket.resume();
  }

  /** Closes the socket, without waiting long for a client that does not answer. */
  hangUp(code: number, reason: string): void {
    if (!this.open) return;
    // A reason has room for 123 bytes, and may quote the client's id.
    this.socket.close(code, cutText(reason, 100));
    setTimeout(() => this.socket.terminate(), 500).unref();
  }
}
