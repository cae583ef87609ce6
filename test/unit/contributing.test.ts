import { existsSync } from "node:fs";
import path from "node:path";
import { LOCK_ORDER, LockOrder } from "../../src/engine/transaction/lock-order";
import { Job, Schedule, Task, Webhook } from "../../src/entities";
import { readPage, ROOT } from "../support/pages";

const page = readPage("docs/contributing.md");

it("names only files and folders that exist", () => {
  const paths = [...page.matchAll(/`(\w[\w-]*\/[\w./-]+)`/g)].map(([, name]) => name!);
  const exists = (name: string) => ["src", "."].some((from) => existsSync(path.join(ROOT, from, name)));

  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((name) => !exists(name))).toEqual([]);
});

describe("the lock order", () => {
  function breachesOf(work: (locks: LockOrder) => void): string[] {
    const breaches: string[] = [];
    const locks = new LockOrder(({ message }) => breaches.push(message));
    locks.take(Job, [1], true);
    locks.take(Task, [7], true);
    work(locks);
    return breaches;
  }

  it("is documented as it is checked", () => {
    expect(page).toContain(`${LOCK_ORDER.map(({ name }) => name).join(", ")}.`);
  });

  it("is breached by waiting for a row of an earlier table", () => {
    expect(breachesOf((locks) => locks.take(Job, [1, 2], true))).toEqual(["Job is locked after Task"]);
  });

  it("allows rows that are held or allowed, locks that do not wait, and tables outside it", () => {
    const breaches = breachesOf((locks) => {
      locks.take(Job, [1], true);
      locks.take(Job, [2], false);
      locks.allow(Schedule, [3]);
      locks.take(Schedule, [3], true);
      locks.take(Webhook, [4], true);
    });
    expect(breaches).toEqual([]);
  });
});
