import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { eventually } from "../support/gateway";
import { costlyCalls, ENQUEUE, overLimits, steps, times } from "../support/oversized";
import { startGatewayProcess, type GatewayProcess } from "../support/processes";
import { sized } from "../support/size";
import { codeOf, get, openEventStream, prepareCall, RawSocket, sendOver, TRANSPORTS } from "../support/transports";

const MB = 1024 * 1024;
/** How many events pass a paused subscriber. The default is several times what the sockets' buffers hold. */
const EVENTS = Number(process.env.TICKGATE_TEST_EVENTS ?? sized({ short: 20_000, full: 40_000 }));

/** Figures for the manual go to the file that TICKGATE_TEST_FIGURES names. */
function note(figures: object): void {
  const file = process.env.TICKGATE_TEST_FIGURES;
  if (file) appendFileSync(file, `${JSON.stringify(figures)}\n`);
}

/** SIGUSR2 makes it collect its garbage, and print the megabytes that it still holds. */
const WEIGHER = `process.on("SIGUSR2", () => {
  gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  console.log("Holds", (heapUsed + external) / ${MB}, rss / ${MB});
})`;

async function smallGateway(): Promise<GatewayProcess> {
  const weigher = `--import=data:text/javascript,${encodeURIComponent(WEIGHER)}`;
  const gateway = await startGatewayProcess({
    env: { NODE_OPTIONS: `--max-old-space-size=256 --expose-gc ${weigher}` },
  });
  await gateway.data(`mutation { createApp(name: "shop") { id } createJob(app: "shop", name: "mail") { id } }`);
  return gateway;
}

async function memoryOf({ program }: GatewayProcess) {
  program.stdout = "";
  program.child.kill("SIGUSR2");
  const [, live, resident] = await program.printed(/Holds (\S+) (\S+)\n/);
  return { live: Math.round(+live! * 10) / 10, resident: Math.round(+resident!) };
}

async function expectServing(gateway: GatewayProcess): Promise<void> {
  expect(await gateway.one(ENQUEUE, { tasks: [{}] })).toHaveLength(1);
  expect(gateway.program.stderr).not.toContain('"level":50');
}

test("with a 256 MB heap, every oversized or costly call is refused on every transport", async () => {
  const gateway = await smallGateway();
  let slowest = { what: "", ms: 0 };
  for (const { what, query, variables, says, closes, code = "LIMIT_EXCEEDED" } of [...overLimits(), ...costlyCalls()]) {
    for (const transport of TRANSPORTS) {
      const began = performance.now();
      const reply = await sendOver(transport, gateway, query, variables);
      const ms = Math.round(performance.now() - began);
      if (ms > slowest.ms) slowest = { what: `${what} over ${transport}`, ms };
      const closed = closes && transport === "WebSocket";
      expect([what, transport, codeOf(reply)]).toEqual([what, transport, closed ? 1009 : code]);
      if (!closed) expect(reply.errors![0]!.message).toMatch(says);
    }
  }
  note({ slowest, ...(await memoryOf(gateway)) });
  await expectServing(gateway);
});

test("with a 256 MB heap, large calls at once are each served or told to come back", async () => {
  const gateway = await smallGateway();
  const together = async (query: string, variables?: Record<string, unknown>) => {
    const calls = Array.from({ length: 9 }, (_, at) => prepareCall(TRANSPORTS[at % 3]!, gateway, query, variables));
    const replies = (await Promise.all(calls)).map((send) => send());
    const codes = (await Promise.all(replies)).map(codeOf);
    note({ query: query.slice(0, 60), codes: codes.join() });
    return [...new Set(codes)].filter((code) => code !== "UNAVAILABLE");
  };
  const large = { tasks: Array(30).fill({ payload: "x".repeat(250_000) }) };
  expect(await together(ENQUEUE, large)).toEqual(["OK"]);
  expect(await together(ENQUEUE, { tasks: [{ payload: Array(900_000).fill({}) }] })).toEqual(["LIMIT_EXCEEDED"]);
  for (let count = 0; count < 4; count++) await gateway.data(ENQUEUE, large);
  expect(await together("{ tasks(first: 120) { nodes { payload } } }")).toEqual(["OK"]);
  expect(await together("{ tasks(first: 1000) { nodes { payload } } }")).toEqual(["LIMIT_EXCEEDED"]);

  await gateway.data(ENQUEUE, { tasks: Array(1000).fill({}) });
  const wide = (field: string, count: number) =>
    `{ tasks(first: 1000) { nodes { ${times(count, (at) => `a${at}: ${field}`)} } } }`;
  expect((await gateway.one(wide("job { id }", 95))).nodes).toHaveLength(1000);
  expect(await together(wide("job { id }", 20))).toEqual(["OK"]);
  expect(await together(wide("batchSize", 900))).toEqual(["LIMIT_EXCEEDED"]);

  const create = `mutation ($name: String!, $steps: [StepInput!]) {
    createSchedule(app: "shop", name: $name, input: { steps: $steps }) { id } }`;
  let id;
  for (const level of [0, 1, 2]) {
    const list = steps(500).map(({ name, job }) => (level ? { name, schedule: `level${level - 1}` } : { name, job }));
    ({ id } = await gateway.one(create, { name: `level${level}`, steps: list }));
  }
  const fanOut = `{ schedule(id: "${id}") { steps { schedule { steps { schedule { steps { name } } } } } } }`;
  expect(await together(fanOut)).toEqual(["LIMIT_EXCEEDED"]);
  await expectServing(gateway);
});

test(
  "paused subscribers cost no memory and hold nobody back, and then get every event in order",
  async () => {
    const gateway = await smallGateway();
    const after = await gateway.one("{ eventCursor }");
    const subscription = (fields: string) => `subscription { taskUpdated(after: "${after}") { taskId ${fields} } }`;
    const padded = subscription(times(EVENTS < 200_000 ? 4 : 1, (at) => `${"padding".repeat(15)}${at}: state`));
    const [paused, live] = [await RawSocket.open(gateway), await RawSocket.open(gateway)];
    paused.start(1, padded);
    paused.socket.pause();
    live.start(1, subscription(""));
    const stream = await openEventStream(gateway, padded);
    await eventually(async () => (await (await get(gateway, "/metrics")).text()).includes("subscribers 3\n"));

    /** Reads the events of the tasks with these numbers. */
    const expectEvents = async (next: () => Promise<any>, from: number, to: number) => {
      for (let number = from + 1; number <= to; number++) {
        const { taskId } = (await next()).data.taskUpdated;
        if (taskId !== `task_${number}`) expect(taskId).toBe(`task_${number}`);
      }
    };
    const memory = [];
    const rounds: number[] = [];
    for (let sent = 0; sent < EVENTS;) {
      const began = performance.now();
      await gateway.data(ENQUEUE, { tasks: Array(1000).fill({}) });
      await expectEvents(async () => (await live.next()).payload, sent, (sent += 1000));
      rounds.push(Math.round(performance.now() - began));
      if (sent % (EVENTS / 5) === 0) memory.push(await memoryOf(gateway));
    }
    const median = (list: number[]) => list.sort((a, b) => a - b)[list.length >> 1];
    note({ EVENTS, memory, firstRoundsMs: median(rounds.slice(0, 20)), lastRoundsMs: median(rounds.slice(-20)) });
    expect(memory.at(-1)!.live - memory[0]!.live).toBeLessThan(4);

    paused.socket.resume();
    await expectEvents(async () => (await paused.next()).payload, 0, EVENTS);
    const lines = createInterface(stream)[Symbol.asyncIterator]();
    const nextData = async (): Promise<any> => {
      const { value } = await lines.next();
      return value.startsWith("data:") ? JSON.parse(value.slice(5)) : nextData();
    };
    await expectEvents(nextData, 0, EVENTS);
  },
  120_000 + 2 * EVENTS,
);
