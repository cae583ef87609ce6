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

/** Checks the evidence of a sound run, with one thing changed. */
function checkWith(forge: Forgery) {
  const evidence = JSON.parse(readFileSync(path.join(folder, "seed-1.json"), "utf8"));
  forge(evidence);
  writeFileSync(path.join(folder, "forged.json"), JSON.stringify(evidence));
  return chaos("--check", path.join(folder, "forged.json"));
}

const find = (rows: any[], values: object) =>
  rows.find((row) => Object.entries(values).every(([name, value]) => row[name] === value));
const remove = (rows: any[], values: object) => rows.splice(rows.indexOf(find(rows, values)), 1);
const double = (rows: any[], values: object) => rows.push({ ...find(rows, values) });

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

it.each<[string, Forgery]>([
  ["only 0 of 1 faults took effect", ({ asked }) => asked.faults++],
  [
    "there were no stale reports",
    ({ told }) => (told.reports = told.reports.filter((one: any) => one.status !== "STALE")),
  ],
])("gives no pass when %s", async (reason, forge) => {
  const { code, output, found } = await checkWith(forge);

  expect(output).toContain(`vacuous: ${reason}`);
  expect({ code, found }).toEqual({ code: 2, found: {} });
});
