import type { IncomingMessage, ServerResponse } from "node:http";
import { getOperationAST, OperationTypeNode } from "graphql";
import { z } from "zod";
import type { Context } from "../../graphql/context/context";
import type { Pipeline, Request, Results } from "../../graphql/execution/pipeline";
import { isJsonObject, jsonText, parseJson, type Json } from "../../rules/values/json";
import { badInput } from "../../rules/input/refusal";
import { targetOf } from "./request";
import type { Cancellation } from "../../graphql/context/cancellation";

const PING = ":\n\n";
const PING_MS = 12_000;
const COMPLETE = "event: complete\ndata:\n\n";
const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache",
  "x-accel-buffering": "no",
};

const REQUEST = z.object({
  query: z.string(),
  operationName: z.string().nullish(),
  variables: z.custom<Request["variables"]>((value) => isJsonObject(value as Json), "must be an object").nullish(),
});

const next = (json: string) => `event: next\ndata: ${json}\n\n`;

function parametersIn(search: string): unknown {
  const { variables, ...others } = Object.fromEntries(new URLSearchParams(search));
  try {
    return { ...others, variables: parseJson(variables || "null") };
  } catch (error) {
    throw badInput("variables", `is not JSON: ${(error as Error).message}`);
  }
}

/**
 * GraphQL over SSE, with a connection for each operation: the single-connection mode would tie a client to one gateway.
 * graphql-sse's own handler is not used, because it queues every result for a reader that is slow.
 */
export class EventStreams {
  private readonly responses = new Set<ServerResponse>();

  constructor(private readonly pipeline: Pipeline) {}

  private read(request: IncomingMessage, body: unknown): Request {
    const { method } = request;
    if (method !== "GET" && method !== "POST") throw badInput("request", "an event stream takes GET or POST.");
    const { data, error } = REQUEST.safeParse(method === "GET" ? parametersIn(targetOf(request).search) : body);
    if (!data) throw badInput(String(error.issues[0]?.path[0] ?? "request"), `${error.issues[0]?.message}.`);
    if (method === "GET") {
      const operation = getOperationAST(this.pipeline.screen(data.query).document, data.operationName);
      if (operation?.operation === OperationTypeNode.MUTATION)
        throw badInput("query", "a mutation cannot be sent with GET. Use POST.");
    }
    return data;
  }

  /** Resolves once the stream has begun, so that it does not count as a call in flight for all its life. */
  async open(
    request: IncomingMessage,
    response: ServerResponse,
    body: unknown,
    context: Context,
    cancellation: Cancellation,
  ): Promise<void> {
    const outcome = await this.pipeline.run(this.read(request, body), context);
    response.writeHead(200, HEADERS);
    if (!(Symbol.asyncIterator in outcome)) return void response.end(next(jsonText(outcome)) + COMPLETE);
    if (request.socket.destroyed) return;
    request.socket.setTimeout(0);
    this.pump(cancellation.tie(outcome), response).catch((error: unknown) => {
      this.pipeline.mask(error);
      response.destroy();
    });
  }

  private async pump(results: Results, response: ServerResponse): Promise<void> {
    let resume: () => void = () => undefined;
    response.on("drain", () => resume()).on("close", () => resume());
    response.write(PING);
    const pinger = setInterval(() => response.writableNeedDrain || response.write(PING), PING_MS);
    this.responses.add(response);
    try {
      for await (const some of results) {
        for (const result of some) {
          if (response.destroyed) return;
          // Waiting here is what holds a slow reader back in the log rather than in memory.
          if (!response.write(next(result))) await new Promise<void>((resolve) => (resume = resolve));
        }
      }
      response.end(COMPLETE);
    } finally {
      clearInterval(pinger);
      this.responses.delete(response);
    }
  }

  /** Cuts the streams without a `complete` event, which makes clients connect again. */
  close(): void {
    for (const response of this.responses) response.destroy();
  }
}
