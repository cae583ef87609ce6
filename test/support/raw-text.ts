import { jsonText, parseJson } from "../../src/rules/values/json";
import type { TestGateway } from "./gateway";
import { RawSocket } from "./transports";

export const WAYS = ["POST", "WebSocket", "SSE", "execute"] as const;
/** These take no mutation. */
export const GET_WAYS = ["GET", "SSE by GET"] as const;
export type Way = (typeof WAYS)[number] | (typeof GET_WAYS)[number];

async function overSocket(api: TestGateway, request: string): Promise<string> {
  const { socket } = await RawSocket.open(api);
  socket.send(`{"id":"1","type":"subscribe","payload":${request}}`);
  const message = String(await new Promise((resolve) => socket.once("message", resolve)));
  socket.terminate();
  const [, type, payload] = /^\{"id":"1","type":"(next|error)","payload":(.*)\}$/s.exec(message)!;
  return type === "next" ? payload! : `{"errors":${payload}}`;
}

async function firstEvent(response: Response): Promise<string> {
  let text = "";
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
    const [, data] = /^event: next\ndata: (.*)\n\n/m.exec((text += chunk)) ?? [];
    if (data) return data;
  }
  return text;
}

/** Sends variables as JSON text, and gives the first result as text, so that no client rounds a number. */
export async function sendText(way: Way, api: TestGateway, query: string, variables = "{}"): Promise<string> {
  const request = `{"query":${JSON.stringify(query)},"variables":${variables}}`;
  if (way === "execute") return jsonText(await api.gateway.execute(query, parseJson(variables) as any));
  if (way === "WebSocket") return overSocket(api, request);
  const accept = way.startsWith("SSE") ? "text/event-stream" : "application/json";
  const headers = { accept, authorization: `Bearer ${api.key}`, "content-type": "application/json" };
  const response = await (way.endsWith("GET")
    ? fetch(`${api.url}?${new URLSearchParams({ query, variables })}`, { headers })
    : fetch(api.url, { method: "POST", headers, body: request }));
  return way.startsWith("SSE") ? firstEvent(response) : (await response.text()).trim();
}
