import type { Reader } from "../../database/session";
import { sql, useIndex } from "../../database/sql";
import { earliest } from "../../rules/values/lists";
import { UNRESOLVED_STATES } from "../../rules/states/transitions";

/** For each DATA job, the time before which all its data is done. One statement, so that cursor and windows agree. */
export async function readWatermarks(reader: Reader, jobIds: readonly number[]): Promise<Map<number, number | null>> {
  const rows = await reader.rows<{ id: number; nextDataTime: number | null; unresolved: number | null }>(sql`
    SELECT id, next_data_time AS nextDataTime,
      (SELECT MIN(data_time) FROM tasks ${useIndex("tasks_by_state")}
       WHERE job_id = jobs.id AND state IN ${UNRESOLVED_STATES} AND backfill_id IS NULL) AS unresolved
    FROM jobs WHERE id IN ${jobIds} AND mode = 'DATA'`);
  return new Map(rows.map((row) => [row.id, earliest([row.nextDataTime, row.unresolved])]));
}
