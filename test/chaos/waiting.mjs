import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;
/** Longer than a lease, the sweep's grace after an outage and the database's timeouts together. */
const STALL_MS = 30_000;

/** Waits until `look` finds nothing left, or finds the same for too long: the checker then says what is stuck. */
export async function untilNoneLeft(look) {
  let [last, changedAt] = [null, performance.now()];
  while (performance.now() - changedAt < STALL_MS) {
    const left = await look();
    if (left.length === 0) return;
    if (String(left) !== last) [last, changedAt] = [String(left), performance.now()];
    await sleep(POLL_MS);
  }
}

/** Tries again while `passing` says that the error may pass. */
export async function retry({ times, pauseMs, passing = () => true }, work) {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === times || !passing(error)) throw error;
      await sleep(pauseMs);
    }
  }
}

/** The first answer that is truthy, or false if none comes in time. */
export async function untilTrue(ask) {
  for (const began = performance.now(); performance.now() - began < STALL_MS; await sleep(POLL_MS)) {
    const answer = await ask();
    if (answer) return answer;
  }
  return false;
}
