import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { afterTest } from "./cleanup";
import { eventually } from "./gateway";

export interface ProxiedCall {
  /** The operation's name, such as "Claim" or "Report". */
  name: string;
  variables: any;
  bytes: number;
  /** The gateway's reply, once it has given one. */
  reply?: any;
}

/** "refuse" and "hang" keep the call from the gateway, as does a status. The other two lose the gateway's reply. */
export type Fate = "refuse" | "hang" | number | "drop reply" | "hold reply" | undefined;

/** Stands on loopback between the SDK and a gateway, records the calls, and makes the network fail to order. */
export class Proxy {
  readonly calls: ProxiedCall[] = [];
  url = "";
  decide: (call: ProxiedCall) => Fate | Promise<Fate> = () => undefined;
  /** Changes a request on its way to the gateway. */
  rewrite: (body: string) => string = (body) => body;
  /** Given the gateway's reply, returns a status to answer with in its place. */
  screen: (reply: string) => number | undefined = () => undefined;

  constructor(private readonly target: string) {}

  named(name: string): ProxiedCall[] {
    return this.calls.filter((call) => call.name === name);
  }

  /** Waits until this many calls of the name have come in. */
  async seen(name: string, count = 1): Promise<void> {
    await eventually(() => this.named(name).length >= count);
  }

  async serve(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on("close", () => left.abort());
    const body = await buffer(request);
    const { query, variables } = JSON.parse(body.toString());
    const call: ProxiedCall = { name: /^\w+ (\w+)/.exec(query)?.[1] ?? "", variables, bytes: body.length };
    this.calls.push(call);

    const fate = await this.decide(call);
    if (fate === "hang") return;
    if (fate === "refuse") return void response.destroy();
    if (typeof fate === "number") return void response.writeHead(fate).end("<html>From the proxy</html>");

    const sent = Buffer.from(this.rewrite(body.toString()));
    const headers = { ...request.headers, "content-length": sent.length };
    const onward = http.request(this.target, { method: "POST", headers, signal: left.signal });
    const [reply] = await once(onward.on("error", () => {}).end(sent), "response");
    const text = await buffer(reply);
    call.reply = JSON.parse(text.toString());
    const status = this.screen(text.toString());
    if (status) response.writeHead(status).end("<html>From the proxy</html>");
    else if (fate === "drop reply") response.destroy();
    else if (fate !== "hold reply") response.writeHead(reply.statusCode).end(text);
  }
}

export async function startProxy({ url }: { url: string }): Promise<Proxy> {
  const proxy = new Proxy(url);
  const server = http.createServer((request, response) =>
    proxy.serve(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  afterTest(() => server.close().closeAllConnections());
  return proxy;
}
