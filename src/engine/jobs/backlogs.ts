import { sql, useIndex } from "../../database/sql";
import { SECOND } from "../../rules/time/durations";
import { earliest, idsOf, required } from "../../rules/values/lists";
import { readTallies } from "../counts/tallies";
import type { Store } from "../store";
import { readWatermarks } from "./watermark";

// For a query over jobs: when the next task, and the next message, became available. Each reads one index entry.
export const NEXT_TASK_AT = sql`(SELECT available_at FROM tasks ${useIndex("tasks_in_queue")} WHERE queue = jobs.id LIMIT 1)`;
export const NEXT_MESSAGE_AT = sql`(SELECT available_at FROM deliveries ${useIndex("deliveries_to_take")} WHERE task_id = 0 AND job_id = jobs.id LIMIT 1)`;

const PAGE = 500;

type Heads = { id: number; app: string; job: string; task: number | null; message: number | null };

/** How far behind each living job is, a page at a time. */
export async function* readBacklogs({ reader, clock }: Store) {
  const secondsSince = (time: number | null) => (time === null ? null : Math.max(clock.now() - time, 0) / SECOND);
  for (let after: number | undefined = 0; after !== undefined;) {
    const jobs: Heads[] = await reader.rows<Heads>(sql`
      SELECT id, (SELECT name FROM apps WHERE id = jobs.app_id) AS app, name AS job,
        ${NEXT_TASK_AT} AS task, ${NEXT_MESSAGE_AT} AS message
      FROM jobs ${useIndex("PRIMARY")} WHERE id > ${after} AND tombstone = 0 ORDER BY id LIMIT ${PAGE}`);
    const tallies = await readTallies(reader, "JOB", idsOf(jobs));
    const watermarks = await readWatermarks(reader, idsOf(jobs));
    yield jobs.map(({ id, app, job, task, message }) => {
      const { pending, running, messages } = required(tallies, id);
      const ageSeconds = secondsSince(earliest([task, message])) ?? 0;
      const watermarkLagSeconds = secondsSince(watermarks.get(id) ?? null);
      return { app, job, pending, running, messages, ageSeconds, watermarkLagSeconds };
    });
    after = jobs[PAGE - 1]?.id;
  }
}
