import type { Database } from "../database/database";
import { build, type Reader, type Session } from "../database/session";
import { sql, useIndex } from "../database/sql";
import { EventBatch, EventCounter } from "../entities";
import { chunks } from "../rules/values/lists";
import type { Batch, Entry } from "./event";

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
  const rows = chunks(entries, ENTRIES_PER_ROW).map((some) =>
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
    const waiting = sql`${useIndex("event_batches_in_order")} WHERE last_event IS NULL ORDER BY id LIMIT ${ROWS_PER_READ}`;
    const rows = await session.select(EventBatch, waiting, ["id", "size", "lastEvent"]);
    if (rows.length > 0) await assignNumbers(session, rows, counter?.lastEvent ?? 0);
    await session.update(EventBatch, rows, ["lastEvent"]);
    return rows.length === ROWS_PER_READ;
  });
}

export async function lastEvent(reader: Reader): Promise<number> {
  return (await reader.value(sql`SELECT last_event FROM event_counter`)) ?? 0;
}

/** The number of the newest event, and whether any batch still waits for its numbers. */
export async function peekLog(reader: Reader): Promise<{ last: number; unnumbered: boolean }> {
  const [row] = await reader.rows<{ last: number; waiting: number }>(
    sql`SELECT last_event AS last, EXISTS (SELECT 1 FROM event_batches WHERE last_event IS NULL) AS waiting FROM event_counter`,
  );
  return { last: row?.last ?? 0, unnumbered: Boolean(row?.waiting) };
}

/** Some of the batches that hold the events after a number, in order. */
export async function readBatches(reader: Reader, after: number): Promise<Batch[]> {
  const rows = await reader.select(
    EventBatch,
    sql`${useIndex("event_batches_in_order")} WHERE last_event > ${after} AND last_event <= COALESCE(
          (SELECT MIN(last_event) FROM event_batches WHERE last_event >= ${after + EVENTS_PER_READ}), ${after + EVENTS_PER_READ})
        ORDER BY last_event LIMIT ${ROWS_PER_READ}`,
  );
  return rows.map(({ lastEvent, size, at, gatewayId, body }) => {
    const last = lastEvent ?? 0;
    return { first: last - size + 1, last, at, gatewayId, entries: JSON.parse(body) as Entry[] };
  });
}

/** Deletes some of the oldest batches, so that what remains has no gap. Returns whether more are due. */
export async function pruneEvents(session: Session, before: number): Promise<boolean> {
  const oldest = await session.select(EventBatch, sql`WHERE last_event > 0 ORDER BY last_event LIMIT 1000`, [
    "id",
    "at",
  ]);
  const kept = oldest.findIndex((row) => row.at >= before);
  const doomed = kept < 0 ? oldest : oldest.slice(0, kept);
  await session.delete(
    EventBatch,
    doomed.map((row) => row.id),
  );
  return doomed.length === 1000;
}
