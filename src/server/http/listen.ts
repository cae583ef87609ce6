import { once } from "node:events";
import { createServer, IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { badInput } from "../../rules";

const WHY_NOT: Record<string, [field: string, reason: string]> = {
  EADDRINUSE: ["port", "is in use. Stop what is using it, or choose another with --port"],
  EACCES: ["port", "needs privileges that this user lacks. Choose one above 1023 with --port"],
  EADDRNOTAVAIL: ["host", "is not an address of this machine. Choose another with --host"],
};

/**
 * Node hands every request with an Upgrade header to the listener for WebSockets, unless its `upgrade` is false. Other
 * offers, such as the h2c that Java's HttpClient makes by default, are ignored, and so are answered in HTTP/1.1.
 */
class Request extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

/** Takes the port. Until a listener replaces this one, requests are told to come back. */
export async function listen(host: string, port: number): Promise<{ server: Server; port: number }> {
  // Idle connections outlive the 60 seconds that load balancers keep them for. A client that trickles a request is cut off.
  const server = createServer({
    IncomingMessage: Request,
    keepAliveTimeout: 75_000,
    keepAlive: true,
    keepAliveInitialDelay: 30_000,
    headersTimeout: 15_000,
    requestTimeout: 60_000,
    connectionsCheckingInterval: 5000,
  });
  // A client that never reads its reply is cut off. A claim waits for 50 seconds at most, and streams opt out.
  server.timeout = 75_000;
  server.on("request", (_request, response) => response.writeHead(503, { connection: "close" }).end());
  try {
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    const [field, reason] = WHY_NOT[code] ?? ["host", `cannot be listened on: ${message}`];
    throw badInput(field, `${host}:${port} ${reason}.`);
  }
  return { server, port: (server.address() as AddressInfo).port };
}
