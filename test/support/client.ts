import { Agent, request, type RequestOptions } from "node:http";
import { createClient } from "graphql-ws";
import WebSocket from "ws";
import { afterTest } from "./cleanup";

type Variables = Record<string, unknown>;

/** The results of one subscription, in order. */
export interface Stream {
  /** The next event: the value of the subscription's one field. Rejects with the error that ends the stream. */
  next(): Promise<any>;
  take(count: number): Promise<any[]>;
  /** The events up to and including the first that passes. */
  until(passes: (event: any) => boolean): Promise<any[]>;
  close(): Promise<void>;
}

export function streamOf(results: AsyncIterator<any>, close: Stream["close"]): Stream {
  const stream: Stream = {
    async next() {
      const { value, done } = await results.next();
      if (done) throw new Error("The stream has ended");
      if (value.errors) throw value.errors;
      return Object.values(value.data!)[0];
    },
    take: (count) => (count === 0 ? Promise.resolve([]) : stream.until(() => --count === 0)),
    async until(passes) {
      const events = [await stream.next()];
      while (!passes(events.at(-1))) events.push(await stream.next());
      return events;
    },
    close,
  };
  return stream;
}

/** `fetch` would cost about as much as the gateway's answer does. */
function post(url: string, options: RequestOptions, body: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const call = request(url, { ...options, method: "POST" }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk) => (text += chunk));
      response.on("end", () => resolve(text)).on("error", reject);
    });
    call.on("error", reject).end(body);
  });
}

/** Speaks to a gateway over its real transports, with one key. */
export class Client {
  /** It lets go of an idle connection before the gateway does. */
  private readonly agent = new Agent({ keepAlive: true, timeout: 4000 });

  constructor(
    readonly url: string,
    readonly key: string | null,
    private readonly headers: Record<string, string> = {},
  ) {}

  as(key: string | null, headers: Record<string, string> = {}): Client {
    return new Client(this.url, key, headers);
  }

  /** The whole reply: data and errors. */
  async send(query: string, variables?: Variables, signal?: AbortSignal): Promise<any> {
    const headers = {
      "content-type": "application/json",
      ...(this.key && { authorization: `Bearer ${this.key}` }),
      ...this.headers,
    };
    return JSON.parse(
      await post(this.url, { headers, signal, agent: this.agent }, JSON.stringify({ query, variables })),
    );
  }

  /** The data of a call that must succeed. */
  async data(query: string, variables?: Variables): Promise<any> {
    const { data, errors } = await this.send(query, variables);
    if (errors) throw new Error(`${errors[0].extensions?.code}: ${errors[0].message}`);
    return data;
  }

  /** The value of the first field of a call that must succeed. */
  async one(query: string, variables?: Variables): Promise<any> {
    return Object.values(await this.data(query, variables))[0];
  }

  /** The first error of a call that must fail. */
  async refusal(query: string, variables?: Variables): Promise<{ code: string; message: string; field?: string }> {
    const { data, errors } = await this.send(query, variables);
    if (!errors) throw new Error(`Expected a refusal, but got ${JSON.stringify(data)}`);
    return { ...errors[0].extensions, message: errors[0].message };
  }

  /** Subscribes with a real graphql-ws client. Pass an `after` from `eventCursor`, and no event can slip past. */
  subscribe(query: string, variables?: Variables): Stream {
    const connectionParams = this.key ? { authorization: `Bearer ${this.key}` } : {};
    const client = createClient({
      url: this.url.replace("http", "ws"),
      webSocketImpl: WebSocket,
      connectionParams,
      retryAttempts: 0,
    });
    const stream = streamOf(client.iterate({ query, variables }), async () => client.dispose());
    afterTest(() => stream.close().catch(() => undefined));
    return stream;
  }
}
