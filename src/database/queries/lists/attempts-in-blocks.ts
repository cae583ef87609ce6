import { AttemptBlock, blockIdOf, type AttemptFilter } from "../../../entities";
import { chunks, idsOf, LIMITS } from "../../../rules";
import type { Reader } from "../../reader";
import { all, raw, sql } from "../../sql";
import { having } from "./conditions";
import { readPages, type List, type PageBounds, type Place } from "./keyset";
import { MOST_SCANS, rowsOf, type Scan } from "./scan";

export interface AttemptCriteria extends Omit<AttemptFilter, "taskId" | "workerId"> {
  /** The jobs in scope. Null: every job. */
  jobIds: number[] | null;
  /** Given if those are all the jobs of these apps, which is the shorter condition. */
  appIds: number[] | null;
  taskId: number | null;
  workerId: number | null;
}

const FIRST_READ = 16;

/** The blocks that may have such members. */
function scansFor({ jobIds, appIds, taskId, workerId, outcomes, since, until }: AttemptCriteria): Scan[] {
  const rest = [
    ...having({ worker_id: workerId }),
    outcomes && raw("succeeded > 0"),
    since != null && sql`last_started_at >= ${since}`,
    until != null && sql`started_at < ${until}`,
  ];
  const where = [...having(appIds ? { app_id: appIds } : { job_id: jobIds }), ...rest];
  if (taskId !== null) return [{ where: [sql`id = (SELECT block_id FROM tasks WHERE id = ${taskId})`, ...where] }];
  if (workerId !== null) return [{ index: "attempt_blocks_by_worker", where }];
  if (jobIds && jobIds.length <= MOST_SCANS)
    return jobIds.map((id) => ({ index: "attempt_blocks_by_job", where: [...having({ job_id: id }), ...rest] }));
  return [{ index: "PRIMARY", where }];
}

/** The ids of the members that the criteria let through. */
async function membersOf(reader: Reader, blockIds: number[], { taskId, outcomes, since, until }: AttemptCriteria) {
  const blocks = await reader.byIds(AttemptBlock, blockIds);
  return blocks.flatMap((block) =>
    block.attemptIds.filter((id) => {
      const attempt = block.attempt(id);
      if (!attempt || (outcomes && attempt.outcome === null) || (taskId ?? attempt.taskId) !== attempt.taskId)
        return false;
      return attempt.startedAt >= (since ?? -Infinity) && attempt.startedAt < (until ?? Infinity);
    }),
  );
}

/** Newest first, which is the only way that attempts are paged. */
async function readPage(reader: Reader, criteria: AttemptCriteria, { after, limit }: PageBounds): Promise<Place[]> {
  const list: List = { entity: AttemptBlock, order: "newest", scans: scansFor(criteria) };
  const found: Place[] = [];
  let below = after && { id: blockIdOf(after.id) + 1, name: "" };
  for (let size = FIRST_READ; ; size = Math.min(size * 2, LIMITS.itemsPerCall)) {
    const request = { list, after: below, before: null, backwards: false, limit: size };
    const blocks = (await readPages(reader, [request])).get(request) ?? [];
    for (const id of await membersOf(reader, idsOf(blocks), criteria))
      if (id < (after?.id ?? Infinity)) found.push({ id, name: "" });
    if (found.length >= limit || blocks.length < size) return found;
    below = blocks.at(-1) ?? null;
  }
}

/** A block that lies whole within the criteria has its count in its row. Only the others are read. */
async function count(reader: Reader, criteria: AttemptCriteria): Promise<number> {
  const { taskId, outcomes, since, until } = criteria;
  const isWhole = all([
    taskId !== null && raw("1 = 0"),
    since != null && sql`started_at >= ${since}`,
    until != null && sql`last_started_at < ${until}`,
  ]);
  const size = raw(outcomes ? "succeeded" : "succeeded + running");
  const parts = await reader.rowsOfEach<{ partial: number; n: number }>(
    scansFor(criteria).map(
      (scan) => sql`SELECT CASE WHEN ${isWhole} THEN 0 ELSE id END AS partial, SUM(${size}) AS n
        ${rowsOf("attempt_blocks", scan)} GROUP BY 1`,
    ),
  );
  let total = parts.reduce((sum, { partial, n }) => sum + (partial ? 0 : n), 0);
  for (const some of chunks(
    parts.flatMap(({ partial }) => partial || []),
    FIRST_READ,
  ))
    total += (await membersOf(reader, some, criteria)).length;
  return total;
}

/** The part of a list of attempts that is in blocks. Their members run or have succeeded, so an error log has none. */
export function attemptsInBlocks(criteria: AttemptCriteria): List["others"] {
  if (criteria.errorCode != null || criteria.outcomes?.includes("SUCCEEDED") === false) return undefined;
  return { read: (reader, page) => readPage(reader, criteria, page), count: (reader) => count(reader, criteria) };
}
