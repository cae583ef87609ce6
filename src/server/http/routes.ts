import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import cors from "cors";
import { GraphQLError } from "graphql";
import { httpStatusOf } from "../../graphql/execution/errors";
import { notFound, quote, Refusal } from "../../rules/input/refusal";
import { serveConsole } from "./console-route";
import { serveGraphQL, type Transports } from "./graphql-route";
import { targetOf } from "./request";
import type { Metrics } from "../metrics/metrics";

function sendJson(response: ServerResponse, status: number, body: object): void {
  response
    .writeHead(status, { "content-type": "application/json; charset=utf-8", "cache-control": "no-store" })
    .end(JSON.stringify(body));
}

function statusOf(error: unknown): number {
  if (!(error instanceof Refusal)) return error instanceof GraphQLError ? 400 : 500;
  if (error.code === "NOT_FOUND") return 404;
  if (error.field === "content-type" || error.field === "content-encoding") return 415;
  return error.code === "LIMIT_EXCEEDED" && error.field === "request" ? 413 : httpStatusOf(error);
}

export function createRoutes(transports: Transports, metrics: Metrics, corsOrigins: string[]): RequestListener {
  const { pipeline, traffic } = transports;
  const allowOrigins = cors({
    origin: corsOrigins.includes("*") ? "*" : corsOrigins,
    methods: ["GET", "POST"],
    maxAge: 600,
  });

  async function ready(response: ServerResponse): Promise<void> {
    traffic.checkOpen();
    await pipeline.services.engine.store.db.check();
    sendJson(response, 200, { status: "ready" });
  }

  async function scrape(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, refusal } = await pipeline.identify(traffic.credentialsOf(request));
    if (refusal) throw refusal;
    if (origin.key?.apps)
      throw new Refusal("FORBIDDEN", "the metrics are of every app. Use a key that covers them all.", "authorization");
    const { type, text } = await traffic.carry(() => metrics.scrape());
    response.writeHead(200, { "content-type": type }).end(text);
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { path, search } = targetOf(request);
    if (path === "/graphql") return metrics.timeCall("http", () => serveGraphQL(transports, request, response, search));
    if (path === "/healthz") return sendJson(response, 200, { status: "alive" });
    if (path === "/readyz") return ready(response);
    if (path === "/metrics") return scrape(request, response);
    if (await serveConsole(request, response, path)) return;
    throw notFound("path", `there is nothing at ${quote(path)}. The API is at /graphql, and the console at /.`);
  }

  return (request, response) => {
    const answer = () =>
      void route(request, response).catch((error: unknown) => {
        const errors = [pipeline.mask(error)];
        if (response.headersSent) return void response.destroy();
        const status = statusOf(error);
        if (status === 401) response.setHeader("www-authenticate", "Bearer");
        if (status === 503) response.setHeader("retry-after", "1");
        if (traffic.draining) response.setHeader("connection", "close");
        sendJson(response, status, { errors });
      });
    if (request.headers.origin === undefined) answer();
    else allowOrigins(request, response, answer);
  };
}
