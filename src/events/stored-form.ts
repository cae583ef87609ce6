// Every task of a run has another runId, and every schedule's run another scheduleId, so their events never fold into
// one entry. Stored one by one, they are most of the bytes that firing many schedules writes.
import type { Entry } from "./event";

/** Entries in a row that differ only in their owner are stored as one. `owners` then has the owner of each id. */
type Stored = Entry & { owners?: unknown[] };
type Fields = Record<string, unknown>;

const OWNER_OF: Partial<Record<Entry["type"], string>> = { task: "runId", run: "scheduleId" };

function isAlike(entry: Fields, other: Fields, owner: string): boolean {
  for (const key in entry) if (key !== "ids" && key !== owner && entry[key] !== other[key]) return false;
  return true;
}

export function packEntries(entries: readonly Entry[]): Stored[] {
  const packed: Stored[] = [];
  for (const entry of entries as readonly (Entry & Fields)[]) {
    const owner = OWNER_OF[entry.type];
    let last = packed.at(-1) as (Stored & Fields) | undefined;
    if (!owner || !last || !isAlike(entry, last, owner)) {
      packed.push(entry);
      continue;
    }
    const first = last[owner];
    // The transaction's own entries are still to be told to this gateway, so they stay as they are.
    if (!last.owners)
      packed[packed.length - 1] = last = { ...last, ids: [...last.ids], owners: last.ids.map(() => first) };
    for (const id of entry.ids) {
      last.ids.push(id);
      last.owners?.push(entry[owner]);
    }
  }
  return packed;
}

export function unpackEntries(packed: readonly Stored[]): Entry[] {
  const entries: Entry[] = [];
  for (const stored of packed) {
    const owner = OWNER_OF[stored.type];
    if (!owner || !stored.owners) {
      entries.push(stored);
      continue;
    }
    const { owners, ...common } = stored;
    for (const [at, id] of stored.ids.entries()) {
      if (at > 0 && owners[at] === owners[at - 1]) entries.at(-1)?.ids.push(id);
      else entries.push({ ...common, ids: [id], [owner]: owners[at] });
    }
  }
  return entries;
}
