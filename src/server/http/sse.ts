import type { ServerResponse } from "node:http";
import type { Context } from "../../graphql/context/context";
import type { Pipeline, Request } from "../../graphql/execution/pipeline";
import type { Results } from "../../graphql/execution/stream";
import { jsonText } from "../../rules";

const PING = ":\n\n";
const PING_MS = 12_000;
const COMPLETE = "event: complete\ndata:\n\n";
const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache",
  "x-accel-buffering": "no",
};

const next = (json: string) => `event: next\ndata: ${json}\n\n`;

/**
 * GraphQL over SSE, with a connection for each operation: the single-connection mode would tie a client to one gateway.
 * graphql-sse's own handler is not used, because it queues every result for a reader that is slow.
 */
export class EventStreams {
  private readonly responses = new Set<ServerResponse>();

  constructor(private readonly pipeline: Pipeline) {}

  /** Resolves once the stream has begun, so that it does not count as a call in flight for all its life. */
  async open(response: ServerResponse, request: Request, context: Context): Promise<void> {
    const outcome = await this.pipeline.answer(request, context);
    const { socket } = response.req;
    response.writeHead(200, HEADERS);
    if (!(Symbol.asyncIterator in outcome)) return void response.end(next(jsonText(outcome)) + COMPLETE);
    if (socket.destroyed) return;
    socket.setTimeout(0);
    this.pump(outcome, response).catch((error: unknown) => {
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
