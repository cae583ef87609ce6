import { jumpsOf, madeDuring } from "./clock-jumps.mjs";
import { ofJobs, ofLanes, ofPools, startsUnder } from "./limits.mjs";
import { groupBy } from "./lists.mjs";

export const RATES = [...ofJobs("rateLimit"), ...ofLanes("rateLimitPerLane"), ...ofPools("rateLimit")];

/**
 * Each start, with the number of starts in the period that ends with it. The times are those of the events, since a
 * report may move its attempt's. They are sorted, since a transaction takes its time before it waits for a lock.
 */
function* periods(evidence, rate) {
  const jumps = jumpsOf(evidence).map((jump) => madeDuring(jump, evidence.streams.tasks));
  const starts = Array.from(startsUnder(evidence, rate), (start) => ({ ...start, waiting: start.waiting.size }))
    .filter((start) => !jumps.some((includes) => includes(start)))
    .sort((a, b) => a.at - b.at);
  for (const some of groupBy(starts, (start) => start.scope).values()) {
    let first = 0;
    for (const [last, start] of some.entries()) {
      while (some[first].at <= start.at - rate.value.seconds * 1000) first++;
      yield { ...start, count: last - first + 1, spanMs: start.at - some[first].at };
    }
  }
}

export function* overRates(evidence) {
  for (const rate of RATES)
    for (const { scope, count, spanMs, cursor } of periods(evidence, rate))
      if (count > rate.value.count) yield `${scope} starts ${count} attempts in the ${spanMs} ms up to event_${cursor}`;
}

/** How many starts used the rate up while more work waited. */
export const timesUsedUp = (evidence, rate) =>
  [...periods(evidence, rate)].filter(({ count, waiting }) => count >= rate.value.count && waiting > 0).length;
