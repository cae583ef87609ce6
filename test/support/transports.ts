import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import { createClient as createSseClient } from "graphql-sse";
import { createClient, type Client as Sockets, type ClientOptions } from "graphql-ws";
import WebSocket from "ws";
import { afterTest } from "./cleanup";
import type { Client } from "./client";

export const TRANSPORTS = ["HTTP", "WebSocket", "SSE"] as const;
export type Transport = (typeof TRANSPORTS)[number];
type Variables = Record<string, unknown>;

export interface Reply {
  data?: any;
  errors?: { message: string; extensions: { code: string; field?: string } }[];
  /** The code that the socket was closed with instead. */
  closed?: number;
}

const authorization = ({ key }: Client): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {});

const socketsFor = (client: Client, options?: Partial<ClientOptions>) =>
  createClient({
    url: client.url.replace("http", "ws"),
    webSocketImpl: WebSocket,
    connectionParams: authorization(client),
    retryAttempts: 0,
    ...options,
  });

async function overSocket(sockets: Sockets, query: string, variables?: Variables): Promise<Reply> {
  try {
    return (await sockets.iterate({ query, variables }).next()).value;
  } catch (error: any) {
    return Array.isArray(error) ? { errors: error } : { closed: error.code };
  } finally {
    await sockets.dispose();
  }
}

async function overEvents(client: Client, query: string, variables?: Variables): Promise<Reply> {
  const events = createSseClient({ url: client.url, headers: authorization(client), retryAttempts: 0 });
  try {
    return JSON.parse(JSON.stringify((await events.iterate({ query, variables }).next()).value));
  } catch (error: any) {
    if (!error.response) throw error;
    return JSON.parse(await error.response.text());
  } finally {
    events.dispose();
  }
}

/** One operation through a transport's standard client. Of a subscription, the first result. */
export function sendOver(transport: Transport, client: Client, query: string, variables?: Variables): Promise<Reply> {
  if (transport === "HTTP") return client.send(query, variables);
  return transport === "SSE" ? overEvents(client, query, variables) : overSocket(socketsFor(client), query, variables);
}

/** Like `sendOver`, but a socket greets the gateway now: one that is kept busy may hear a greeting too late. */
export async function prepareCall(transport: Transport, client: Client, query: string, variables?: Variables) {
  if (transport !== "WebSocket") return () => sendOver(transport, client, query, variables);
  const sockets = await new Promise<Sockets>((resolve, onNonLazyError) => {
    const opening = socketsFor(client, { lazy: false, onNonLazyError, on: { connected: () => resolve(opening) } });
  });
  return () => overSocket(sockets, query, variables);
}

export const codeOf = ({ errors, closed }: Reply) => errors?.[0]?.extensions.code ?? closed ?? "OK";

export const get = (client: Client, route: string) =>
  fetch(new URL(route, client.url), { headers: authorization(client) });

/** A graphql-ws connection that the test speaks by hand. */
export class RawSocket {
  readonly closed: Promise<number>;
  private readonly messages: any[] = [];
  private wake = () => {};

  private constructor(readonly socket: WebSocket) {
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("message", (data) => {
      this.messages.push(JSON.parse(String(data)));
      this.wake();
    });
    afterTest(() => socket.terminate());
  }

  static async open(client: Client): Promise<RawSocket> {
    const socket = new WebSocket(client.url.replace("http", "ws"), "graphql-transport-ws").on("error", () => {});
    const raw = new RawSocket(socket);
    await once(socket, "open");
    raw.send({ type: "connection_init", payload: authorization(client) });
    await raw.next();
    return raw;
  }

  send(message: object): void {
    this.socket.send(JSON.stringify(message));
  }

  start(id: string | number, query: string, variables?: Variables): void {
    this.send({ type: "subscribe", id: String(id), payload: { query, variables } });
  }

  async next(): Promise<any> {
    while (this.messages.length === 0) await new Promise<void>((resolve) => (this.wake = resolve));
    return this.messages.shift();
  }
}

/** Opens an event stream, and leaves the reading to the caller. */
export async function openEventStream(client: Client, query: string): Promise<IncomingMessage> {
  const call = request(`${client.url}?${new URLSearchParams({ query })}`, {
    agent: false,
    headers: { accept: "text/event-stream", ...authorization(client) },
  }).end();
  afterTest(() => call.destroy());
  const [response] = await once(call, "response");
  call.on("error", () => {});
  return response.on("error", () => {});
}
