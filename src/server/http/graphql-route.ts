import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { HeaderMap, type ApolloServer } from "@apollo/server";
import { getOperationAST, GraphQLError, OperationTypeNode } from "graphql";
import type { Context } from "../../graphql/context/context";
import type { Pipeline } from "../../graphql/execution/pipeline";
import { isJsonObject, type Json } from "../../rules/values/json";
import { readJson } from "./request";
import type { EventStreams } from "./sse";
import { Cancellation } from "../../graphql/context/cancellation";
import type { Traffic } from "../traffic/traffic";

export interface Transports {
  pipeline: Pipeline;
  traffic: Traffic;
  apollo: ApolloServer<Context>;
  streams: EventStreams;
}

/** Screens the document before Apollo spends time on it, and says whether it is a subscription. */
function screen(pipeline: Pipeline, search: string, body: unknown): boolean {
  const { query, operationName } = (
    body === undefined ? Object.fromEntries(new URLSearchParams(search)) : Object(body)
  ) as Record<string, unknown>;
  if (typeof query !== "string") return false;
  try {
    const operation = getOperationAST(
      pipeline.screen(query).document,
      typeof operationName === "string" ? operationName : null,
    );
    return operation?.operation === OperationTypeNode.SUBSCRIPTION;
  } catch (error) {
    // A syntax error is for the transport to report, in its own way.
    if (error instanceof GraphQLError) return false;
    throw error;
  }
}

const queuedOn = new WeakMap<Socket, Set<ServerResponse>>();

/** Node never closes a response that still waits behind another when their connection goes. */
function closeWithConnection(socket: Socket, response: ServerResponse): void {
  const queued = queuedOn.get(socket) ?? new Set();
  if (!queuedOn.has(socket)) {
    queuedOn.set(socket, queued);
    socket.once("close", () => queued.forEach((waiting) => waiting.destroy().emit("close")));
  }
  queued.add(response.once("socket", () => queued.delete(response)));
}

export function serveGraphQL(
  { pipeline, traffic, apollo, streams }: Transports,
  request: IncomingMessage,
  response: ServerResponse,
  search: string,
): Promise<void> {
  return traffic.carry(async (weigh) => {
    const { method = "GET", headers } = request;
    const body = method === "POST" ? ((await readJson(request, weigh)) as Json) : undefined;
    // Go's clients, among others, send an empty name for none.
    if (isJsonObject(body) && body.operationName === "") delete body.operationName;
    const isSubscription = screen(pipeline, search, body);
    const identity = await pipeline.identify(traffic.credentialsOf(request));
    const cancellation = new Cancellation(pipeline.services.engine, identity);
    if (request.socket.destroyed) cancellation.end();
    response.on("close", cancellation.end);
    if (!response.socket) closeWithConnection(request.socket, response);
    const context = pipeline.contextFor(identity, cancellation.signal);

    const accept = headers.accept?.toLowerCase() ?? "";
    if (accept.includes("text/event-stream") && (isSubscription || !accept.includes("json"))) {
      return streams.open(request, response, body, context, cancellation);
    }
    const reply = await apollo.executeHTTPGraphQLRequest({
      httpGraphQLRequest: {
        method,
        search,
        body,
        headers: new HeaderMap(Object.entries(headers).map(([name, value]) => [name, String(value)])),
      },
      context: () => Promise.resolve(context),
    });
    response.statusCode = reply.status ?? 200;
    for (const [name, value] of reply.headers) response.setHeader(name, value);
    if (reply.status === 401) response.setHeader("www-authenticate", "Bearer");
    if (reply.status === 503) response.setHeader("retry-after", "1");
    if (traffic.draining) response.setHeader("connection", "close");
    response.end(reply.body.kind === "complete" ? reply.body.string : undefined);
  });
}
