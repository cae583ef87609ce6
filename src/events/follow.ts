import { setTimeout } from "node:timers/promises";
import { isOutage, takeTurn } from "../database";
import { weight } from "../rules";
import type { Batch, Entry, Event } from "./event";
import type { Tail } from "./tail";

const EVENTS_PER_PAGE = 100;
/** What one subscriber's look at the log costs, however little it finds. */
const LOOK_ROWS = 10;

export interface EventFilter {
  /** Whatever passes has one of these keys. */
  keys: string[];
  /** Picks entries, or some of an entry's ids. It may look things up for the batches first. */
  prepare(batches: Batch[]): Promise<(entry: Entry) => number[] | boolean>;
}

/** Waits out an outage, so that a subscriber goes on where it was when the database is back. */
export async function patiently<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted || !isOutage(error)) throw error;
      await setTimeout(250);
    }
  }
}

/**
 * The events after a position that pass the filter, a page at a time, until the signal aborts. The reader pulls, and
 * nothing is queued for it: one that is slow just falls behind in the log.
 */
export async function* follow(
  tail: Tail,
  position: number,
  filter: EventFilter,
  signal: AbortSignal,
): AsyncGenerator<Event[]> {
  tail.followers++;
  tail.poke();
  try {
    while (!signal.aborted) {
      if (position >= tail.last) {
        position = Math.max(position, await tail.sleepers.sleep(filter.keys, signal));
        continue;
      }
      const batches = await patiently(() => tail.batchesAfter(position), signal);
      await takeTurn(weight(LOOK_ROWS + batches.length));
      const pick = await patiently(() => filter.prepare(batches), signal);
      let page: Event[] = [];
      for (const { first, last, at, entries } of batches) {
        let number = first;
        for (const entry of entries) {
          const picked = pick(entry);
          if (picked === false) number += entry.ids.length;
          else {
            for (const id of entry.ids) {
              if (number > position && (picked === true || picked.includes(id)))
                page.push({ number, at, id, fact: entry });
              number++;
              if (page.length === EVENTS_PER_PAGE) {
                await takeTurn(weight(page.length));
                yield page;
                page = [];
              }
            }
          }
        }
        position = last;
      }
      if (page.length > 0) yield page;
    }
  } finally {
    tail.followers--;
  }
}
