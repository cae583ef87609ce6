import type { Entry, Fact } from "./event";

function sameFact(fact: Fact, entry: Entry): boolean {
  for (const key in fact) if (fact[key as keyof Fact] !== entry[key as keyof Fact]) return false;
  return true;
}

/** Collects a transaction's events in order, folding like ones in a row into one entry. */
export class EventBuffer {
  readonly entries: Entry[] = [];

  add(id: number, fact: Fact): void {
    const last = this.entries.at(-1);
    if (last && sameFact(fact, last)) last.ids.push(id);
    else this.entries.push(Object.assign({ ids: [id] }, fact));
  }
}
