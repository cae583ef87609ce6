import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startModule } from "./processes.mjs";

/** Milliseconds on the monotonic clock, which all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export async function timed(work) {
  const began = now();
  await work();
  return now() - began;
}

export const payloads = (from, count) => Array.from({ length: count }, (_, at) => ({ n: from + at }));

/** Enqueues the tasks numbered from 0, in calls of 1,000, one call after another. */
export async function fill(queue, count, options) {
  for (let from = 0; from < count; from += 1000) {
    await queue.enqueue(payloads(from, Math.min(1000, count - from)), options);
  }
}

export async function untilFinished(queue, count) {
  const deadline = now() + 60_000;
  while ((await queue.finished()) < count) {
    if (now() > deadline) throw new Error(`${queue.name} has not recorded ${count} tasks as finished`);
    await sleep(2);
  }
}

/**
 * A worker process for each of the queue's addresses, loaded but not yet working. `crew` may give the `workers` in each,
 * their `concurrency` and their `handlerMs`.
 */
export async function hireWorkers({ name, system, addresses }, crew = {}) {
  const children = await Promise.all(
    addresses.map((address) => startModule("worker.mjs", { system, address, ...crew })),
  );
  const progress = new EventEmitter();
  let handled = 0;
  for (const child of children) child.on("message", ({ more = 0 }) => progress.emit("more", (handled += more)));

  /** The time of each task by its number, since the last call. Fails if one ran twice. */
  async function take() {
    const times = new Map();
    for (const notes of await Promise.all(children.map((child) => child.ask("take")))) {
      for (let at = 0; at < notes.length; at += 2) {
        if (times.has(notes[at])) throw new Error(`${name} ran task ${notes[at]} twice`);
        times.set(notes[at], notes[at + 1]);
      }
    }
    handled = 0;
    return times;
  }

  return {
    start: () => Promise.all(children.map((child) => child.ask("start"))),
    stop: () => Promise.all(children.map((child) => child.stop())),
    forget: async () => void (await Promise.all(children.map((child) => child.ask("take"))), (handled = 0)),
    async untilHandled(count) {
      while (handled < count) await once(progress, "more", { signal: AbortSignal.timeout(90_000) });
    },
    /** As `take`, and fails unless each of `count` tasks ran. */
    async takeExactly(count) {
      const times = await take();
      if (times.size !== count) throw new Error(`${name} ran ${times.size} tasks of ${count}`);
      return times;
    },
  };
}

/** Works off a filled queue, checks that each task finished once, and returns the milliseconds that it took. */
export async function drain(queue, count, crew) {
  const workers = await hireWorkers(queue, crew);
  const before = await queue.finished();
  const elapsed = await timed(async () => {
    await workers.start();
    await workers.untilHandled(count);
    await untilFinished(queue, before + count);
  });
  await workers.takeExactly(count);
  await workers.stop();
  const finished = (await queue.finished()) - before;
  if (finished !== count) throw new Error(`${queue.name} recorded ${finished} tasks of ${count} as finished`);
  return elapsed;
}
