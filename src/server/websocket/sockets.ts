import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { FormattedExecutionResult } from "graphql";
import { CloseCode, GRAPHQL_TRANSPORT_WS_PROTOCOL, handleProtocols, MessageType, validateMessage } from "graphql-ws";
import type { Message, SubscribePayload } from "graphql-ws";
import { WebSocketServer, type WebSocket } from "ws";
import type { Pipeline, Results } from "../../graphql/execution/pipeline";
import { monotonicOf, type CancelTimer } from "../../rules/time/clock";
import { jsonText, parseJson } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { overLimit, Refusal } from "../../rules/input/refusal";
import { targetOf } from "../http/request";
import { parsedBytes } from "../traffic/json-weight";
import { Cancellation } from "../../graphql/context/cancellation";
import type { Metrics } from "../metrics/metrics";
import { awaitTurn, hangUp, openOperation, type Operation, type Peer } from "./peer";
import type { Traffic } from "../traffic/traffic";

/** A socket with no valid key gets this long for introspection, and to be told what is wrong. */
const ANONYMOUS_MS = 10_000;
const ANONYMOUS_BYTES = 64 * 1024;
/** Pings keep proxies from closing a quiet socket, and let TCP notice a dead peer. A paused reader need not answer. */
const PING_MS = 12_000;
const [GOING_AWAY, TOO_LARGE, INTERNAL_ERROR, TRY_AGAIN] = [1001, 1009, 1011, 1013];
const INIT_MS = 3000;

function parameter(parameters: Record<string, unknown> | undefined, name: string): string | undefined {
  const value = Object.entries(parameters ?? {}).find(([key]) => key.toLowerCase() === name)?.[1];
  return typeof value === "string" ? value : undefined;
}

function readMessage(data: Buffer): Message | null {
  try {
    return validateMessage(parseJson(data.toString()));
  } catch {
    return null;
  }
}

/**
 * The graphql-ws protocol, as a carrier for the pipeline. The library's own server is not used: it rounds numbers,
 * serialises a result anew for each subscriber, and mixes up an operation that has just ended with the next of the same id.
 */
export class Sockets {
  private readonly server = new WebSocketServer({ noServer: true, maxPayload: LIMITS.requestBytes, handleProtocols });
  private readonly anonymous = new Map<WebSocket, CancelTimer>();
  private readonly pinger = setInterval(() => {
    for (const socket of this.server.clients) if (socket.bufferedAmount === 0) socket.ping();
  }, PING_MS).unref();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly traffic: Traffic,
    private readonly metrics: Metrics,
    private readonly maxAnonymous: number,
  ) {}

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer): void {
    const status =
      targetOf(request).path !== "/graphql"
        ? "404 Not Found"
        : (this.traffic.draining || this.anonymous.size >= this.maxAnonymous) && "503 Service Unavailable";
    if (status) {
      return void connection
        .on("error", () => undefined)
        .end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => connection.destroy());
    }
    this.server.handleUpgrade(request, connection, head, (socket) => {
      this.guard(socket, connection);
      const credentials = this.traffic.credentialsOf(request);
      const operations = new Map<string, Operation>();
      this.serve({ socket, connection, credentials, stage: "opened", operations, subscriptions: 0, waiting: 0 });
    });
  }

  /** Bounds the time and the memory that a socket can take. */
  private guard(socket: WebSocket, connection: Duplex): void {
    const clock = monotonicOf(this.pipeline.services.engine.store.clock);
    const turnAway = () => hangUp(socket, CloseCode.Unauthorized, "UNAUTHENTICATED: no valid key was sent");
    this.anonymous.set(socket, clock.at(clock.now() + ANONYMOUS_MS, turnAway));
    socket.once("close", () => this.forgetAnonymous(socket));
    // An oversized or malformed frame is the client's fault, and ws closes with the right code by itself.
    socket.on("error", () => undefined);
    let received = 0;
    connection.on("data", ({ length }: Buffer) => {
      if (this.anonymous.has(socket) && (received += length) > ANONYMOUS_BYTES) {
        turnAway();
        connection.pause();
      }
    });
  }

  private serve(peer: Peer): void {
    const { socket } = peer;
    if (socket.protocol !== GRAPHQL_TRANSPORT_WS_PROTOCOL)
      return hangUp(socket, CloseCode.SubprotocolNotAcceptable, `Use the subprotocol ${GRAPHQL_TRANSPORT_WS_PROTOCOL}`);
    const patience = setTimeout(() => {
      if (peer.stage === "opened")
        hangUp(socket, CloseCode.ConnectionInitialisationTimeout, "Connection initialisation timeout");
    }, INIT_MS);
    socket.on("message", (data: Buffer) => void this.receive(peer, data));
    socket.once("close", () => {
      clearTimeout(patience);
      void awaitTurn(peer).then(() => peer.operations.forEach((operation) => operation.end()));
    });
  }

  /** Messages of one turn leave in one system call. A reader that falls behind is waited for, which holds it back in the log. */
  private send({ socket, connection }: Peer, data: string): Promise<void> | void {
    // A client that asks and never reads would have its replies pile up here.
    if (socket.bufferedAmount > (this.anonymous.has(socket) ? 16 * ANONYMOUS_BYTES : LIMITS.replyBytes))
      socket.terminate();
    if (socket.readyState !== socket.OPEN) return;
    if (!connection.writableCorked) {
      connection.cork();
      process.nextTick(() => connection.uncork());
    }
    if (connection.writableNeedDrain) return new Promise((resolve) => socket.send(data, () => resolve()));
    socket.send(data);
  }

  private async receive(peer: Peer, data: Buffer): Promise<void> {
    const { socket } = peer;
    if (socket.readyState !== socket.OPEN) return;
    await awaitTurn(peer);
    try {
      const bytes = data.length + parsedBytes(data);
      await this.handle(peer, readMessage(data), bytes);
    } catch (error) {
      const { extensions } = this.pipeline.mask(error);
      if (error instanceof Refusal) hangUp(socket, TOO_LARGE, `${error.code}: the message has too many values`);
      else hangUp(socket, INTERNAL_ERROR, String(extensions?.code));
    }
  }

  private handle(peer: Peer, message: Message | null, bytes: number): Promise<void> | void {
    const { socket, operations, stage } = peer;
    switch (message?.type) {
      case MessageType.ConnectionInit:
        if (stage === "opened") return this.acknowledge(peer, message.payload);
        return hangUp(socket, CloseCode.TooManyInitialisationRequests, "Too many initialisation requests");
      case MessageType.Ping:
        return this.send(peer, jsonText({ type: MessageType.Pong, payload: message.payload ?? undefined }));
      case MessageType.Pong:
        return;
      case MessageType.Subscribe:
        if (stage !== "acknowledged") return hangUp(socket, CloseCode.Unauthorized, "Unauthorized");
        if (!operations.has(message.id)) return this.answer(peer, message.id, message.payload, bytes);
        return hangUp(socket, CloseCode.SubscriberAlreadyExists, `Subscriber for ${message.id} already exists`);
      case MessageType.Complete:
        return operations.get(message.id)?.end();
      default:
        return hangUp(socket, CloseCode.BadRequest, "Invalid message received");
    }
  }

  private async acknowledge(peer: Peer, parameters: Record<string, unknown> | undefined): Promise<void> {
    peer.stage = "greeting";
    await this.greet(peer, parameters);
    peer.stage = "acknowledged";
    await this.send(peer, jsonText({ type: MessageType.ConnectionAck }));
  }

  private forgetAnonymous(socket: WebSocket): void {
    this.anonymous.get(socket)?.();
    this.anonymous.delete(socket);
  }

  private async greet({ socket, credentials }: Peer, parameters: Record<string, unknown> | undefined): Promise<void> {
    credentials.authorization = parameter(parameters, "authorization") ?? credentials.authorization;
    credentials.traceparent = parameter(parameters, "traceparent") ?? credentials.traceparent;
    const { origin, refusal } = await this.pipeline.identify(credentials);
    if (refusal?.code === "UNAVAILABLE") return hangUp(socket, TRY_AGAIN, "UNAVAILABLE: the database is out of reach");
    if (!origin.key || socket.readyState !== socket.OPEN) return;
    this.forgetAnonymous(socket);
    const { keyring } = this.pipeline.services.engine;
    socket.once(
      "close",
      keyring.watch(origin.key, () =>
        hangUp(socket, CloseCode.Unauthorized, "UNAUTHENTICATED: the key is revoked or has expired"),
      ),
    );
  }

  /** Nothing is sent once the operation has ended, since its id may belong to a new one by then. */
  private async answer(peer: Peer, id: string, payload: SubscribePayload, bytes: number): Promise<void> {
    const operation = openOperation(peer, id);
    const opening = `{"id":${JSON.stringify(id)},"type":`;
    const tell = (type: MessageType, json?: string) =>
      operation.open ? this.send(peer, `${opening}"${type}"${json ? `,"payload":${json}` : ""}}`) : undefined;
    try {
      const outcome = await this.metrics
        .timeCall("websocket", () => this.run(peer, operation, payload, bytes))
        .catch((error: unknown): FormattedExecutionResult => ({ errors: [this.pipeline.mask(error)] }));
      if (Symbol.asyncIterator in outcome) {
        if (!operation.open) return;
        for await (const some of outcome) {
          for (const result of some) {
            const drained = tell(MessageType.Next, result);
            if (drained) await drained;
          }
        }
      } else if ("data" in outcome) void tell(MessageType.Next, jsonText(outcome));
      else return void tell(MessageType.Error, jsonText(outcome.errors));
      void tell(MessageType.Complete);
    } finally {
      operation.end();
    }
  }

  private run(
    peer: Peer,
    operation: Operation,
    payload: SubscribePayload,
    bytes: number,
  ): Promise<FormattedExecutionResult | Results> {
    const { pipeline } = this;
    const { credentials } = peer;
    return this.traffic.carry(async (weigh) => {
      weigh(bytes);
      const traceparent = parameter(payload.extensions ?? {}, "traceparent") ?? credentials.traceparent;
      const identity = await pipeline.identify({ ...credentials, traceparent });
      const cancellation = (operation.cancellation = new Cancellation(pipeline.services.engine, identity));
      if (!operation.open) cancellation.end();
      const request = { ...payload, operationName: payload.operationName || null };
      const outcome = await pipeline.run(request, pipeline.contextFor(identity, cancellation.signal));
      if (!(Symbol.asyncIterator in outcome) || !operation.open) return outcome;
      if (peer.subscriptions >= LIMITS.subscriptionsPerSocket) {
        throw overLimit(
          "socket",
          `has ${LIMITS.subscriptionsPerSocket} subscriptions open already. Complete some, or open another socket.`,
        );
      }
      peer.subscriptions++;
      return (operation.results = outcome);
    });
  }

  /** "Going away" makes clients connect again. */
  close(): void {
    clearInterval(this.pinger);
    for (const socket of this.server.clients) hangUp(socket, GOING_AWAY, "The gateway is shutting down");
    this.server.close();
  }
}
