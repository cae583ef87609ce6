import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import WebSocket from "ws";
import { afterTest, eventually, startGateway, type TestGateway } from "../support/gateway";
import { times } from "../support/oversized";
import { TRANSPORTS } from "../support/streams";

const NEVER = 'subscription { taskUpdated(filter: { job: "no-such-job" }) { taskId } }';
const subscribers = (api: TestGateway, count: number) =>
  eventually(async () => (await api.metric("tickgate_subscribers")) === count);

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function memoryInUse(): number {
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

describe("subscribers", () => {
  it.each(TRANSPORTS)(
    "return to zero after 200 on %s, whose filter never matches, open and close",
    async (_, subscribe) => {
      const api = await startGateway();
      await api.createJob("mail");
      const streams = Array.from({ length: 200 }, () => subscribe(api, NEVER));
      for (const stream of streams) stream.next().catch(() => undefined);
      await subscribers(api, 200);
      await api.enqueue("mail", 100);

      await Promise.all(streams.map((stream) => stream.close()));
      await subscribers(api, 0);
      expect(await api.metric("tickgate_subscribers")).toBe(0);
    },
  );

  it("cost no memory while paused, delay nobody, and miss nothing", async () => {
    const api = await startGateway();
    await api.createJob("mail");
    const socket = new WebSocket(api.url.replace("http", "ws"), "graphql-transport-ws");
    afterTest(() => socket.terminate());
    await once(socket, "open");
    socket.send(JSON.stringify({ type: "connection_init", payload: { authorization: `Bearer ${api.key}` } }));
    await once(socket, "message");
    // Each event is 100 KB on the wire, so all of them would be 150 MB.
    const query = `subscription { taskUpdated { taskId ${times(400, (at) => `${"x".repeat(240)}${at}: state`)} } }`;
    socket.send(JSON.stringify({ id: "1", type: "subscribe", payload: { query } }));
    await subscribers(api, 1);
    socket.pause();
    const lively = api.subscribe("subscription ($after: String) { taskUpdated(after: $after) { taskId } }", {
      after: await api.cursor(),
    });

    const before = memoryInUse();
    const ids: string[] = [];
    for (let call = 0; call < 15; call++) {
      ids.push(...(await api.enqueue("mail", 100)));
      await lively.take(100);
    }
    expect(memoryInUse() - before).toBeLessThan(40 * 2 ** 20);

    const received: string[] = [];
    socket
      .on("message", (data: Buffer) => received.push(/task_\d+/.exec(data.toString("latin1", 0, 200))![0]))
      .resume();
    await eventually(() => received.length >= ids.length);
    expect(received).toEqual(ids);
  });
});
