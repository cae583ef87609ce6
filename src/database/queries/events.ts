import { EventBatch } from "../../entities";
import type { Reader } from "../reader";
import { limitTo, sql, useIndex } from "../sql";

export const lastEvent = async (reader: Reader) => (await reader.value(sql`SELECT last_event FROM event_counter`)) ?? 0;

export async function peekLog(reader: Reader): Promise<{ last: number; unnumbered: boolean }> {
  const [row] = await reader.rows<{ last: number; waiting: number }>(
    sql`SELECT last_event AS last, EXISTS (SELECT 1 FROM event_batches WHERE last_event IS NULL) AS waiting FROM event_counter`,
  );
  return { last: row?.last ?? 0, unnumbered: Boolean(row?.waiting) };
}

const IN_ORDER = useIndex("event_batches_in_order");

export const readUnnumberedBatches = (reader: Reader, limit: number) =>
  reader.select(EventBatch, sql`${IN_ORDER} WHERE last_event IS NULL ORDER BY id ${limitTo(limit)}`, [
    "id",
    "size",
    "lastEvent",
  ]);

/** The batches after an event, in order, up to the one that holds the event `until`. */
export const readBatchesBetween = (reader: Reader, after: number, until: number, limit: number) =>
  reader.select(
    EventBatch,
    sql`${IN_ORDER} WHERE last_event > ${after}
        AND last_event <= COALESCE((SELECT MIN(last_event) FROM event_batches WHERE last_event >= ${until}), ${until})
        ORDER BY last_event ${limitTo(limit)}`,
  );
