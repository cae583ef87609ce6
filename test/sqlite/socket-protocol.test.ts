import { once } from "node:events";
import WebSocket from "ws";
import { afterTest, eventually, startGateway, type TestGateway } from "../support/gateway";
import { RawSocket } from "../support/transports";

const VIEWER = "{ viewer { role } }";
const subscription = (field: string) => `subscription { taskUpdated(after: "event_0") { ${field} } }`;
const subscribers = (api: TestGateway, count: number) =>
  eventually(async () => (await api.metric("tickgate_subscribers")) === count);

test.each(["once it has begun", "before it has begun"])(
  "the id of a subscription that is completed %s is free at once",
  async (when) => {
    const api = await startGateway();
    await api.createJob("mail");
    const socket = await RawSocket.open(api);
    socket.start(1, subscription("taskId"));
    if (when === "once it has begun") await subscribers(api, 1);
    socket.send({ type: "complete", id: "1" });
    socket.start(1, subscription("state"));
    for (let turn = 0; turn < 2; turn++) {
      await api.enqueue("mail");
      expect(await socket.next()).toEqual({
        id: "1",
        type: "next",
        payload: { data: { taskUpdated: { state: "PENDING" } } },
      });
    }
    await subscribers(api, 1);
    socket.send({ type: "complete", id: "1" });
    await subscribers(api, 0);
  },
);

test("the next operation of an id gets nothing of a waiting claim that was given up", async () => {
  const api = await startGateway();
  await api.createJob("mail");
  const socket = await RawSocket.open(api);
  socket.start(
    1,
    `mutation { claimTasks(workerId: "${await api.worker()}", jobs: ["mail"], waitSeconds: 30) { leases { token } } }`,
  );
  await eventually(() => api.metric("tickgate_waiting_claims"));
  socket.send({ type: "complete", id: "1" });
  socket.start(1, VIEWER);
  expect([await socket.next(), await socket.next()]).toEqual([
    { id: "1", type: "next", payload: { data: { viewer: { role: "ADMIN" } } } },
    { id: "1", type: "complete" },
  ]);
  expect(await api.metric("tickgate_waiting_claims")).toBe(0);
});

test("an error ends its operation with no complete, and a ping gets its payload back", async () => {
  const socket = await RawSocket.open(await startGateway());
  for (let turn = 0; turn < 2; turn++) {
    socket.start(1, "{ nothing }");
    expect(await socket.next()).toMatchObject({ type: "error", payload: [{ extensions: { code: "BAD_USER_INPUT" } }] });
  }
  socket.send({ type: "complete", id: "unknown" });
  socket.send({ type: "pong" });
  socket.send({ type: "ping", payload: { n: 1 } });
  expect(await socket.next()).toEqual({ type: "pong", payload: { n: 1 } });
});

test("each breach of the protocol closes the socket with its own code", async () => {
  const api = await startGateway();
  const subscribe = JSON.stringify({
    type: "subscribe",
    id: "é".repeat(200),
    payload: { query: subscription("state") },
  });
  const afterAck = async (...messages: string[]) => {
    const { socket, closed } = await RawSocket.open(api);
    for (const message of messages) socket.send(message);
    return closed;
  };
  const beforeAck = async (protocols: string[], message?: string) => {
    const socket = new WebSocket(api.url.replace("http", "ws"), protocols);
    afterTest(() => socket.terminate());
    if (message) socket.once("open", () => socket.send(message));
    return (await once(socket, "close"))[0];
  };
  expect(
    await Promise.all([
      afterAck("not JSON"),
      afterAck('{"type":"subscribe","id":"1"}'),
      afterAck('{"type":"connection_ack"}'),
      afterAck('{"type":"connection_init"}'),
      afterAck(subscribe, subscribe),
      beforeAck(["graphql-transport-ws"], subscribe),
      beforeAck(["graphql-transport-ws"]),
      beforeAck([]),
    ]),
  ).toEqual([4400, 4400, 4400, 4429, 4409, 4401, 4408, 4406]);
});
