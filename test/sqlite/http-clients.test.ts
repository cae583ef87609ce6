import { once } from "node:events";
import { Agent, request, type RequestOptions } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterTest, startGateway, type Client } from "../support/gateway";
import { RawSocket } from "../support/transports";

const VIEWER = "{ viewer { role } }";
const ADMIN = '{"data":{"viewer":{"role":"ADMIN"}}}';
const ACCEPTS = ["application/json", "text/event-stream"];

/** fetch would refuse an Upgrade header, and a whole URL as the path. */
async function call({ url, key }: Client, options: RequestOptions, body?: string | Buffer) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json", ...options.headers };
  const sent = request(url, { method: body ? "POST" : "GET", agent: false, ...options, headers }).end(body);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, text: await text(response), reused: sent.reusedSocket };
}

test("an offer of h2c, as from Java's HttpClient, is answered in HTTP/1.1 on a connection that stays usable", async () => {
  const api = await startGateway();
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  afterTest(() => agent.destroy());
  const headers = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "AAMAAABkAAQCAAAA" };
  const large = JSON.stringify({ query: VIEWER, variables: { unused: "x".repeat(500_000) } });
  expect([
    await call(api, { agent, headers, path: "/healthz" }),
    await call(api, { agent, headers }, large),
    await call(api, { agent, headers: { ...headers, "transfer-encoding": "chunked" } }, large),
    await call(api, { agent, headers, path: `/graphql?query=${encodeURIComponent(VIEWER)}` }),
  ]).toEqual([
    { status: 200, text: '{"status":"alive"}', reused: false },
    ...Array(3).fill({ status: 200, text: `${ADMIN}\n`, reused: true }),
  ]);
});

test("a blank operationName or variables means none", async () => {
  const api = await startGateway();
  const body = { query: `query Me ${VIEWER}`, operationName: "", variables: null };
  for (const accept of ACCEPTS) {
    expect((await call(api, { headers: { accept } }, JSON.stringify(body))).text).toContain(ADMIN);
    for (const blank of ["", "null"]) {
      const search = new URLSearchParams({ ...body, variables: blank, extensions: blank });
      expect((await call(api, { headers: { accept }, path: `/graphql?${search}` })).text).toContain(ADMIN);
    }
  }
  const socket = await RawSocket.open(api);
  socket.send({ type: "subscribe", id: "1", payload: body });
  expect((await socket.next()).payload).toEqual(JSON.parse(ADMIN));
});

test("a request may name the whole URL, and a media type in any case", async () => {
  const api = await startGateway();
  for (const accept of ACCEPTS) {
    const path = `${api.url}?query=${encodeURIComponent(VIEWER)}`;
    expect((await call(api, { path, headers: { accept: accept.toUpperCase() } })).text).toContain(ADMIN);
  }
});

test("a compressed body is refused as such", async () => {
  const body = gzipSync(JSON.stringify({ query: VIEWER }));
  expect(await call(await startGateway(), { headers: { "content-encoding": "gzip" } }, body)).toMatchObject({
    status: 415,
    text: expect.stringContaining("Send the body uncompressed."),
  });
});

test("gateway.execute is the admin's unless a key is given, and null is no key", async () => {
  const api = await startGateway();
  const roleWith = async (key?: string | null) => {
    const { data, errors } = await api.gateway.execute<any>(VIEWER, undefined, { key });
    return data?.viewer.role ?? errors![0]!.extensions!.code;
  };
  const { key } = await api.withKey("VIEWER");
  expect([await roleWith(undefined), await roleWith(key), await roleWith(null)]).toEqual([
    "ADMIN",
    "VIEWER",
    "UNAUTHENTICATED",
  ]);
});
