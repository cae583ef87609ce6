import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { HeaderMap, type ApolloServer } from "@apollo/server";
import { getOperationAST, GraphQLError, OperationTypeNode } from "graphql";
import { z } from "zod";
import type { Context } from "../../graphql/context/context";
import type { Pipeline, Request } from "../../graphql/execution/pipeline";
import { badInput, isJsonObject, type Json } from "../../rules";
import type { Host } from "../traffic/host";
import { readJson, variablesIn } from "./request";
import type { EventStreams } from "./sse";
import { setStatus } from "./status";

export interface HttpHost extends Host {
  apollo: ApolloServer<Context>;
  streams: EventStreams;
}

const REQUEST = z.object({
  query: z.string(),
  operationName: z.string().nullish(),
  variables: z.custom<Request["variables"]>((value) => isJsonObject(value as Json), "must be an object").nullish(),
});

/** Apollo checks the requests that it serves. This checks one for a stream, which Apollo cannot serve. */
function checkStreamRequest(method: string, search: string, parameters: unknown): Request {
  if (method !== "GET" && method !== "POST") throw badInput("request", "an event stream takes GET or POST.");
  const { data, error } = REQUEST.safeParse(
    method === "GET" ? { ...(parameters as object), variables: variablesIn(search) } : parameters,
  );
  if (!data) throw badInput(String(error.issues[0]?.path[0] ?? "request"), `${error.issues[0]?.message}.`);
  return data;
}

/** The type of the operation asked for, or its syntax error. It refuses a document that is over the limits. */
function typeOf({ documents }: Pipeline, parameters: unknown): OperationTypeNode | GraphQLError | undefined {
  const { query, operationName } = Object(parameters) as Record<string, unknown>;
  if (typeof query !== "string") return undefined;
  try {
    return getOperationAST(documents.parse(query), typeof operationName === "string" ? operationName : null)?.operation;
  } catch (error) {
    if (error instanceof GraphQLError) return error;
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
  { pipeline, traffic, apollo, streams }: HttpHost,
  request: IncomingMessage,
  response: ServerResponse,
  search: string,
): Promise<void> {
  return traffic.carry(async (weigh) => {
    const { method = "GET", headers } = request;
    const body = method === "POST" ? ((await readJson(request, weigh)) as Json) : undefined;
    // Go's clients, among others, send an empty name for none.
    if (isJsonObject(body) && body.operationName === "") delete body.operationName;
    const parameters = body === undefined ? Object.fromEntries(new URLSearchParams(search)) : body;
    const type = typeOf(pipeline, parameters);
    const context = await pipeline.identify(traffic.credentialsOf(request));
    if (request.socket.destroyed) context.cancellation.cancel();
    response.on("close", context.cancellation.cancel);
    if (!response.socket) closeWithConnection(request.socket, response);

    const accept = headers.accept?.toLowerCase() ?? "";
    if (accept.includes("text/event-stream") && (type === OperationTypeNode.SUBSCRIPTION || !accept.includes("json"))) {
      const checked = checkStreamRequest(method, search, parameters);
      if (method === "GET" && type instanceof GraphQLError) throw type;
      if (method === "GET" && type === OperationTypeNode.MUTATION)
        throw badInput("query", "a mutation cannot be sent with GET. Use POST.");
      return streams.open(response, checked, context);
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
    setStatus(response, reply.status ?? 200, traffic);
    for (const [name, value] of reply.headers) response.setHeader(name, value);
    response.end(reply.body.kind === "complete" ? reply.body.string : undefined);
  });
}
