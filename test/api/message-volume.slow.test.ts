import fc from "fast-check";
import {
  attemptsOf,
  countsOf,
  FAILURE,
  fieldOf,
  messagesFor,
  payloadsOf,
  range,
  tasksOf,
  topicOf,
} from "../support/feeds";
import { at, engine, HOUR, SECOND, startGateway, type TestGateway } from "../support/gateway";
import { sized } from "../support/size";

const MESSAGES = sized({ short: 20_000, full: 100_000 });
const BATCH_SIZES = { index: 100, archive: 333 };
const sum = (list: any[], of: (item: any) => number) => list.reduce((total, item) => total + of(item), 0);
const isError = (attempt: any) => ["FAILED", "LOST"].includes(attempt.outcome);

function statsOf(attempts: any[]) {
  return {
    attempts: attempts.length,
    errors: attempts.filter(isError).length,
    itemsTotal: sum(attempts, (attempt) => attempt.itemsTotal ?? 0),
    itemsSucceeded: sum(attempts, (attempt) => attempt.itemsSucceeded ?? 0),
    busySeconds: sum(attempts, (attempt) => attempt.durationSeconds),
  };
}

it(`gives two consumers each of ${MESSAGES} messages in one succeeded task, with statistics that add up`, async () => {
  const gateway = await startGateway();
  const gateways = engine === "mysql" ? [gateway, await gateway.another()] : [gateway];
  const jobs: Record<string, string> = {};
  for (const [name, batchSize] of Object.entries(BATCH_SIZES)) {
    const patient = { maxRetries: 100, retryDelaySeconds: 1, leaseSeconds: 3 };
    jobs[name] = await gateway.createJob(name, { mode: "MESSAGE", topic: "ids", batchSize, ...patient });
  }
  const workers = await Promise.all(range(4).map((number) => gateway.connect(`worker-${number}`)));
  const dice = fc.sample(fc.noBias(fc.nat(9)), { seed: 3, numRuns: 997 });
  let rolls = 0;
  const fates = [FAILURE, FAILURE, { outcome: "DEFERRED" }, "silence"];

  const claim = async (workerId: string, number: number) => {
    const via = gateways[number % gateways.length]!;
    return { via, leases: await via.claim(Object.keys(jobs), { workerId, limit: 25 }, "id") };
  };
  async function finish({ via, leases }: { via: TestGateway; leases: any[] }) {
    const fated = leases.map(({ token }) => ({ token, fate: fates[dice[rolls++ % dice.length]!] ?? {} }));
    const heard = fated.filter(({ fate }) => fate !== "silence");
    await via.reportEach(heard.map(({ token, fate }) => ({ token, outcome: "SUCCEEDED", ...(fate as object) })));
  }
  const isOpen = async (id: string) => {
    const { pending, running } = await countsOf(gateway, id);
    return pending + running + (await fieldOf(gateway, id, "messageCount")) > 0;
  };
  const unpublished = range(MESSAGES / 1000).map((call) => messagesFor("ids", range(1000, call * 1000)));
  while (unpublished.length > 0 || (await isOpen(jobs.index!)) || (await isOpen(jobs.archive!))) {
    const publishing = Promise.all(unpublished.splice(0, 5).map((messages) => gateway.publish(messages)));
    const [held] = await Promise.all([Promise.all(workers.map(claim)), publishing]);
    await gateway.clock.advance(SECOND);
    await Promise.all(held.map(finish));
  }

  const fields = "outcome itemsTotal itemsSucceeded durationSeconds worker { id } task { job { name } }";
  const attempts = await attemptsOf(gateway, {}, fields);
  const STATS = "stats { attempts errors itemsTotal itemsSucceeded busySeconds }";
  expect(new Set(attempts.map((attempt) => attempt.outcome))).toEqual(
    new Set(["SUCCEEDED", "FAILED", "DEFERRED", "LOST"]),
  );
  for (const [job, id] of Object.entries(jobs)) {
    const tasks = await tasksOf(gateway, { job }, "state messages { payload }");
    expect(tasks.filter((task) => task.state !== "SUCCEEDED")).toEqual([]);
    const received = tasks.flatMap(payloadsOf).sort((a, b) => a - b);
    expect([received.length, received.findIndex((payload, index) => payload !== index)]).toEqual([MESSAGES, -1]);
    const own = attempts.filter((attempt) => attempt.task.job.name === job);
    expect(await fieldOf(gateway, id, STATS)).toEqual({ ...statsOf(own), itemsSucceeded: MESSAGES });
    expect(own.filter((attempt) => attempt.outcome === "SUCCEEDED")).toHaveLength(tasks.length);
    expect(await countsOf(gateway, id)).toMatchObject({ succeeded: tasks.length, failed: 0 });
  }
  for (const id of workers)
    expect(await fieldOf(gateway, id, STATS)).toEqual(statsOf(attempts.filter((attempt) => attempt.worker.id === id)));
  expect(
    await gateway.one(`{ timeline(from: "${at(0)}", to: "${at(HOUR)}", bucketSeconds: 3600) { succeeded failed } }`),
  ).toEqual([
    {
      succeeded: sum(attempts, (attempt) => Number(attempt.outcome === "SUCCEEDED")),
      failed: statsOf(attempts).errors,
    },
  ]);
  expect(await topicOf(gateway, "ids")).toMatchObject({ messageCount: 0 });
}, 300_000);
