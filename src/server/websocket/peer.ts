import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { spendTurn, takeTurn, turnIsOver } from "../../database/turn";
import type { Credentials, Results } from "../../graphql/execution/pipeline";
import { weight } from "../../rules/limits/budget";
import { cutText } from "../../rules/values/text";
import type { Cancellation } from "../../graphql/context/cancellation";

const MESSAGE_WEIGHT = weight(25);

export interface Operation {
  open: boolean;
  cancellation: Cancellation | null;
  /** Null unless it is a subscription that has begun. */
  results: Results | null;
  end: () => void;
}

export interface Peer {
  socket: WebSocket;
  connection: Duplex;
  credentials: Credentials;
  stage: "opened" | "greeting" | "acknowledged";
  /** The operations that are open, by their ids. */
  operations: Map<string, Operation>;
  subscriptions: number;
  /** Messages that wait for a turn of the event loop. */
  waiting: number;
}

/** Closes a socket, without waiting long for a peer that does not answer. */
export function hangUp(socket: WebSocket, code: number, reason?: string): void {
  if (socket.readyState !== socket.OPEN) return;
  // A reason has room for 123 bytes, and may quote the client's id.
  socket.close(code, reason && cutText(reason, 100));
  setTimeout(() => socket.terminate(), 500).unref();
}

export function openOperation(peer: Peer, id: string): Operation {
  const operation: Operation = {
    open: true,
    cancellation: null,
    results: null,
    end() {
      if (!operation.open) return;
      operation.open = false;
      operation.cancellation?.end();
      peer.operations.delete(id);
      if (!operation.results) return;
      peer.subscriptions--;
      // A failure of the stream is reported by its reader.
      operation.results.return().catch(() => undefined);
    },
  };
  peer.operations.set(id, operation);
  return operation;
}

/** After a restart, thousands subscribe at once. Their messages keep their order, and no more are read while any wait. */
export async function awaitTurn(peer: Peer): Promise<void> {
  if (!turnIsOver()) return spendTurn(MESSAGE_WEIGHT);
  if (peer.waiting++ === 0) peer.socket.pause();
  await takeTurn(MESSAGE_WEIGHT);
  if (--peer.waiting === 0) peer.socket.resume();
}
