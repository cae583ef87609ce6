import { MoreThan } from "typeorm";
import {
  build,
  lastEvent,
  readBatchesBetween,
  readUnnumberedBatches,
  type Database,
  type Reader,
  type Session,
} from "../database";
import { EventBatch, EventCounter } from "../entities";
import { chunks, idsOf } from "../rules";
import type { Batch, Entry } from "./event";
import { packEntries, unpackEntries } from "./stored-form";

const COUNTER = 1;
const ENTRIES_PER_ROW = 5000;
const ROWS_PER_READ = 200;
const EVENTS_PER_READ = 5000;

/** Gives the rows the next numbers. The counter stays locked until they commit. */
async function assignNumbers(
  session: Session,
  rows: Pick<EventBatch, "size" | "lastEvent">[],
  counted: number,
): Promise<void> {
  for (const row of rows) row.lastEvent = counted += row.size;
  await session.set(EventCounter, [COUNTER], { lastEvent: counted });
}

export async function appendEvents(session: Session, entries: Entry[], at: number, gatewayId: number): Promise<void> {
  const rows = chunks(entries, ENTRIES_PER_ROW)
    .map(packEntries)
    .map((some) =>
      build(EventBatch, {
        at,
        gatewayId,
        size: some.reduce((sum, entry) => sum + entry.ids.length, 0),
        body: JSON.stringify(some),
      }),
    );
  if (rows.length > 0 && session.singleWriter) await assignNumbers(session, rows, await lastEvent(session));
  await session.insert(EventBatch, rows);
}

/**
 * Numbers the batches that have committed. Ids cannot serve as that order: a later id may commit first, and a reader
 * who had passed it would never see the earlier one. Returns whether more are waiting.
 */
export function numberEvents(db: Database): Promise<boolean> {
  return db.write(async (session) => {
    const [counter] = await session.lock(EventCounter, [COUNTER]);
    const rows = await readUnnumberedBatches(session, ROWS_PER_READ);
    if (rows.length > 0) await assignNumbers(session, rows, counter?.lastEvent ?? 0);
    await session.update(EventBatch, rows, ["lastEvent"]);
    return rows.length === ROWS_PER_READ;
  });
}

export async function readBatches(reader: Reader, after: number): Promise<Batch[]> {
  const rows = await readBatchesBetween(reader, after, after + EVENTS_PER_READ, ROWS_PER_READ);
  return rows.map(({ lastEvent, size, at, gatewayId, body }) => {
    const last = lastEvent ?? 0;
    return { first: last - size + 1, last, at, gatewayId, entries: unpackEntries(JSON.parse(body) as Entry[]) };
  });
}

/** Deletes some of the oldest batches, so that what remains has no gap. Returns whether more are due. */
export async function pruneEvents(session: Session, before: number): Promise<boolean> {
  const oldest = await session.find(EventBatch, {
    select: { id: true, at: true },
    where: { lastEvent: MoreThan(0) },
    order: { lastEvent: "ASC" },
    take: 1000,
  });
  const kept = oldest.findIndex((row) => row.at >= before);
  const doomed = kept < 0 ? oldest : oldest.slice(0, kept);
  await session.delete(EventBatch, idsOf(doomed));
  return doomed.length === 1000;
}
