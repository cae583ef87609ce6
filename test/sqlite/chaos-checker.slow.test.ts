import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { chaos, CHAOS_TIMEOUT } from "../support/chaos";

jest.setTimeout(CHAOS_TIMEOUT);

let folder: string;

beforeAll(async () => {
  folder = mkdtempSync(path.join(tmpdir(), "tickgate-evidence-"));
  const { output } = await chaos("--engine sqlite --tasks 200 --faults 0 --save", folder);
  expect(output).toMatch(/\nPASSED\n$/);
});
afterAll(() => rmSync(folder, { recursive: true }));

type Forgery = (evidence: any) => unknown;

/** Checks the evidence of a sound run once for each forgery, with that one thing changed. */
async function checkWith(...forgeries: Forgery[]) {
  const files = forgeries.map((forge, at) => {
    const evidence = JSON.parse(readFileSync(path.join(folder, "seed-1.json"), "utf8"));
    const file = path.join(folder, `forged-${at}.json`);
    forge(evidence);
    writeFileSync(file, JSON.stringify(evidence));
    return file;
  });
  const result = await chaos("--check", ...files);
  return { ...result, reports: result.output.split(/^Seed /m).slice(1) };
}

const find = (rows: any[], values: object) =>
  rows.find((row) => Object.entries(values).every(([name, value]) => row[name] === value));
const remove = (rows: any[], values: object) => rows.splice(rows.indexOf(find(rows, values)), 1);
const double = (rows: any[], values: object) => rows.push({ ...find(rows, values) });

const ofTasks = (rows: any[], tasks: any[], job: string) =>
  rows.filter((row) => find(tasks, { id: row.id }).job.startsWith(job));
const startsOf = ({ streams, stored }: any, job: string) =>
  ofTasks(streams.tasks, stored.tasks, job).filter(({ state }) => state === "RUNNING");

/** Each of these changes only the jobs whose names begin so. */
const neverEnding =
  (job: string): Forgery =>
  ({ streams, stored }) =>
    ofTasks(streams.tasks, stored.tasks, job).forEach((event) => (event.state = "RUNNING"));
const heldFromTheStart =
  (job: string): Forgery =>
  ({ told, stored, beganAt }) =>
    ofTasks(told.leases, stored.tasks, job).forEach((lease) => (lease.at = beganAt));
const startedWithin =
  (job: string, milliseconds: number): Forgery =>
  (evidence) =>
    startsOf(evidence, job).forEach((event, at) => (event.at = evidence.beganAt + (at % 2) * milliseconds));
const inLanesOfTheirOwn =
  (job: string): Forgery =>
  ({ told, stored }) =>
    ofTasks([...told.tasks, ...stored.tasks], stored.tasks, job).forEach((task) => (task.lane = String(task.id)));

const FORGERIES: Record<string, Record<string, Forgery>> = {
  "acknowledged writes lost": {
    "a task that is gone": ({ stored }) => remove(stored.tasks, { key: "bulk 1" }),
    "a message that is gone": ({ stored }) => remove(stored.messages, { topic: "orders" }),
    "a run that is gone": ({ stored }) => remove(stored.runs, { key: "last" }),
    "another attempt's output": ({ stored }) => (find(stored.tasks, { key: "last" }).output = '{"attempt":0}'),
  },
  "slots, windows, messages or steps doubled or missing": {
    "a slot that fired twice": ({ stored }) => double(stored.runs, { trigger: "CRON" }),
    "a slot that never fired": ({ stored }) => remove(stored.runs, { trigger: "CRON" }),
    "a slot that fired early and never again": ({ stored, faults, beganAt }) => {
      const { id } = find(stored.runs, { trigger: "CRON" });
      const [idsBefore, idsAfter] = [id - 1, id].map((runs) => ({ runs, tasks: 0 }));
      faults.push({ kind: "clock-jump", from: 0, to: beganAt - 60_000, aheadMs: 0, idsBefore, idsAfter });
    },
    "a window that overlaps the next": ({ stored }) => find(stored.tasks, { job: "window" }).dataEnd++,
    "a hand-over made twice": ({ stored }) => double(stored.deliveries, { job: "books" }),
    "a step started twice": ({ stored }) => double(stored.visits, { step: "bottom" }),
  },
  "tasks with two outcomes": {
    "a report accepted twice": ({ told }) => double(told.reports, { status: "ACCEPTED" }),
    "an outcome counted twice": ({ counted }) => counted[0].taskCounts.succeeded++,
  },
  "moments with more live leases than maxConcurrency": {
    "leases that overlap in the events": ({ streams }) =>
      streams.tasks.sort((a: any, b: any) => Number(b.state === "RUNNING") - Number(a.state === "RUNNING")),
    "leases that overlap on the wire": ({ told, beganAt }) => told.leases.forEach((lease: any) => (lease.at = beganAt)),
  },
  "moments with a lane over its cap": {
    "leases that overlap in the events": neverEnding("laneCapped"),
    "leases that overlap on the wire": heldFromTheStart("laneCapped"),
  },
  "moments with a pool over its cap": {
    "leases that overlap in the events": neverEnding("sharing"),
    "leases that overlap on the wire": heldFromTheStart("sharing"),
  },
  "starts over a rate": {
    "a job's starts": startedWithin("rated", 999),
    "a lane's starts": startedWithin("laneRated", 999),
    "a pool's starts": startedWithin("metered", 999),
  },
  "starts out of a lane's order": {
    "a task that passes a retry": (evidence) => {
      const { id } = find(startsOf(evidence, "ordered"), { attempt: 2 });
      const { streams } = evidence;
      const isRetry = (event: any) => Number(event.id === id && event.attempt > 1);
      streams.tasks.sort((a: any, b: any) => isRetry(a) - isRetry(b));
    },
    "tasks stored in another order than they were sent": ({ stored }) =>
      (find(stored.tasks, { key: "ordered a 1" }).payload = '{"producer":"a","number":9}'),
    "two tasks at once": heldFromTheStart("ordered"),
  },
  "lanes miscounted or left over": {
    "a wrong count": ({ laneSamples }) => laneSamples[0].running++,
    "a lane that is left": ({ stored, laneSamples }) => stored.lanes.push(laneSamples[0]),
    "an entry that is left": ({ stored }) => stored.laneEntries.push({ id: 1 }),
  },
  "debounced edits lost or doubled": {
    "a task that ran with an older edit": ({ stored }) =>
      (find(stored.tasks, { job: "debounced" }).output = '{"edit":1}'),
    "two tasks that wait under one key": ({ streams, stored }) =>
      streams.tasks.unshift(ofTasks(streams.tasks, stored.tasks, "debounced")[0]),
  },
  "checkpoints lost, unfenced or left over": {
    "a checkpoint that is gone": ({ told }) => (told.leases.find((lease: any) => lease.checkpoint).checkpoint = null),
    "one that an ended lease saved": ({ told }) =>
      (told.leases.find((lease: any) => lease.checkpoint).checkpoint.late = true),
    "one that outlasts a success": ({ stored }) => stored.checkpoints.push({ id: 1 }),
  },
  "events missed, repeated or out of order": {
    "a missed task event": ({ streams }) => remove(streams.tasks, { state: "RUNNING" }),
    "a missed step event": ({ streams }) => remove(streams.runs, { stepState: "ACTIVE" }),
    "a repeated event": ({ streams }) => streams.capped.push(streams.capped.at(-1)),
    "an event with two cursors": ({ streams }) => streams.runsAgain.at(-1).cursor++,
  },
  "runs or tasks stuck": {
    "a run left open": ({ stored }) => (stored.runs[0].state = "RUNNING"),
  },
  "things done early or by a wrong clock": {
    "a lease lost before its time": ({ stored }) => (find(stored.attempts, { outcome: "LOST" }).endedAt -= 3_600_000),
  },
};

describe.each(Object.entries(FORGERIES))("among %s, the checker counts", (label, forgeries) => {
  it.each(Object.entries(forgeries))("%s", async (_, forge) => {
    const { code, found } = await checkWith(forge);

    expect(found[label]).toBeGreaterThan(0);
    expect(code).toBe(1);
  });
});

it("lets a slot fire again if it fired early, even when the repeat came before the jump's last id was read", async () => {
  const firedTwice =
    (aheadMs: number): Forgery =>
    ({ stored, faults, beganAt }) => {
      const run = find(stored.runs, { trigger: "CRON" });
      const to = Math.min(beganAt, run.scheduledFor) - 1;
      const early = { ...run, id: -1, createdAt: to + aheadMs };
      stored.runs.unshift(early);
      run.createdAt = to + 1;
      const [idsBefore, idsAfter] = [-2, run.id].map((runs) => ({ runs, tasks: 0 }));
      faults.push({ kind: "clock-jump", from: to, to, rewindAskedAt: to, aheadMs: 0, idsBefore, idsAfter });
    };

  const { reports } = await checkWith(firedTwice(100_000), firedTwice(500));

  expect(reports.map((report) => /the slot of .* is there 2 times/.test(report))).toEqual([false, true]);
});

it("counts a start against its rate unless it committed after a gateway believed a jump of the clock", async () => {
  const jumpAt =
    (position: number): Forgery =>
    (evidence) => {
      const { streams, faults, beganAt } = evidence;
      startedWithin("laneRated", 999)(evidence);
      const [from, ids] = [beganAt + 1000, { runs: 0, tasks: 0 }];
      Object.assign(streams.tasks.at(position), { at: from + 100_000, heardAt: from });
      faults.push({ kind: "clock-jump", from, to: from, aheadMs: 100_000, idsBefore: ids, idsAfter: ids });
    };

  const { reports } = await checkWith(jumpAt(0), jumpAt(-1));

  expect(reports.map((report) => /of laneRated starts \d+ attempts/.test(report))).toEqual([false, true]);
});

/** Changes the inputs that the first task of a step says it was given. */
const withInputs =
  (step: string, change: (inputs: any) => unknown): Forgery =>
  ({ stored }) => {
    const task = find(stored.tasks, { step });
    const output = JSON.parse(task.output);
    change(output.inputs);
    task.output = JSON.stringify(output);
  };

it("names each wrong item, signal and history entry", async () => {
  const forgeries: [Forgery, RegExp][] = [
    [({ stored }) => double(stored.tasks, { step: "each" }), /joined wrongly: item \d+ .* is there 2 times/],
    [
      ({ stored }) => remove(stored.tasks, { step: "everyone" }),
      /joined wrongly: item \d+ of the step everyone .* 0 times/,
    ],
    [withInputs("join", ({ each }) => each.reverse()), /joined wrongly: the join of run_\d+ was given/],
    [({ stored }) => double(stored.tasks, { step: "join" }), /or missing: the step join of run_\d+ is there 2 times/],
    [neverEnding("item"), /joined wrongly: run_\d+ has 5 items open/],
    [({ stored }) => (find(stored.tasks, { step: "everyone" }).ownerId = 0), /is the shard of worker_0/],
    [({ stored }) => remove(stored.signals, { step: "approve" }), /taken twice: the signal .* approve .* 0 times/],
    [({ stored }) => double(stored.entries, { kind: "WAIT" }), /taken twice: in the history, the signal .* 2 times/],
    [
      withInputs("close", (inputs) => (inputs.balance = inputs.deposit)),
      /taken twice: the step balance of run_\d+ gave/,
    ],
    [
      ({ stored }) => remove(stored.history, { step: "approve" }),
      /the step approve of run_\d+ has 0 rows in the history/,
    ],
    [({ stored }) => double(stored.history, { isEnd: 1 }), /has 2 ends in the history/],
  ];

  const { code, reports } = await checkWith(...forgeries.map(([forge]) => forge));

  expect(reports).toEqual(forgeries.map(([, says]) => expect.stringMatching(says)));
  expect(code).toBe(1);
});

it.each<[string, Forgery]>([
  ["only 0 of 1 faults took effect", ({ asked }) => asked.faults++],
  [
    "there were no stale reports",
    ({ told }) => (told.reports = told.reports.filter((one: any) => one.status !== "STALE")),
  ],
  [
    "there were no starts that reached the rateLimit of rated",
    (evidence) => startsOf(evidence, "rated").forEach((event, at) => (event.at = evidence.beganAt + at * 500)),
  ],
  ["there were no starts that reached the maxConcurrencyPerLane of laneCapped", inLanesOfTheirOwn("laneCapped")],
  ["there were no retries that kept their place under the orderedLanes of ordered", inLanesOfTheirOwn("ordered")],
])("gives no pass when %s", async (reason, forge) => {
  const { code, output, found } = await checkWith(forge);

  expect(output).toContain(`vacuous: ${reason}`);
  expect({ code, found }).toEqual({ code: 2, found: {} });
});
