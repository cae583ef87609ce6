import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { CloseCode, handleProtocols } from "graphql-ws";
import { WebSocketServer } from "ws";
import { LIMITS, monotonicOf } from "../../rules";
import { targetOf } from "../http/request";
import type { Host } from "../traffic/host";
import { Peer } from "./peer";
import { serveProtocol } from "./protocol";

/** A socket with no valid key gets this long for introspection, and to be told what is wrong. */
const ANONYMOUS_MS = 10_000;
const ANONYMOUS_BYTES = 64 * 1024;
/** Pings keep proxies from closing a quiet socket, and let TCP notice a dead peer. A paused reader need not answer. */
const PING_MS = 12_000;
const GOING_AWAY = 1001;

/** Accepts WebSockets, keeps them alive, and bounds those that have shown no key. */
export class Sockets {
  private readonly server = new WebSocketServer({ noServer: true, maxPayload: LIMITS.requestBytes, handleProtocols });
  private readonly peers = new Set<Peer>();
  private anonymous = 0;
  private readonly pinger = setInterval(() => {
    for (const { socket } of this.peers) if (socket.bufferedAmount === 0) socket.ping();
  }, PING_MS).unref();

  constructor(
    private readonly host: Host,
    private readonly maxAnonymous: number,
  ) {}

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer): void {
    const { traffic } = this.host;
    const status =
      targetOf(request).path !== "/graphql"
        ? "404 Not Found"
        : (traffic.draining || this.anonymous >= this.maxAnonymous) && "503 Service Unavailable";
    if (status) {
      return void connection
        .on("error", () => undefined)
        .end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => connection.destroy());
    }
    this.server.handleUpgrade(request, connection, head, (socket) => {
      const peer = new Peer(socket, connection, traffic.credentialsOf(request));
      this.peers.add(peer);
      socket.once("close", () => this.peers.delete(peer));
      // An oversized or malformed frame is the client's fault, and ws closes with the right code by itself.
      socket.on("error", () => undefined);
      this.limitAnonymous(peer);
      serveProtocol(this.host, peer);
    });
  }

  private limitAnonymous(peer: Peer): void {
    const clock = monotonicOf(this.host.pipeline.services.engine.store.clock);
    const turnAway = () => peer.hangUp(CloseCode.Unauthorized, "UNAUTHENTICATED: no valid key was sent");
    const cancelTimer = clock.at(clock.now() + ANONYMOUS_MS, turnAway);
    this.anonymous++;
    peer.trust = () => {
      peer.trust = null;
      this.anonymous--;
      cancelTimer();
    };
    peer.socket.once("close", () => peer.trust?.());
    let received = 0;
    peer.connection.on("data", ({ length }: Buffer) => {
      if (peer.trust && (received += length) > ANONYMOUS_BYTES) {
        turnAway();
        peer.connection.pause();
      }
    });
  }

  /** "Going away" makes clients connect again. */
  close(): void {
    clearInterval(this.pinger);
    for (const peer of this.peers) peer.hangUp(GOING_AWAY, "The gateway is shutting down");
    this.server.close();
  }
}
