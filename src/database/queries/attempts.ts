import { Attempt } from "../../entities";
import type { Reader } from "../reader";
import { limitTo, sql, useIndex, type Sql } from "../sql";
import { except, type DueSearch } from "./due";

const LEASE_COLUMNS = [
  "id",
  "appId",
  "jobId",
  "taskId",
  "runId",
  "workerId",
  "number",
  "outcome",
  "reported",
  "secret",
  "startedAt",
  "leaseMs",
  "traceId",
] as const;
export type AttemptHead = Pick<Attempt, (typeof LEASE_COLUMNS)[number]>;

const OPEN = sql`${useIndex("attempts_by_outcome")} WHERE outcome IS NULL`;

export const readAttemptHeads = (reader: Reader, ids: (number | null)[]) => reader.byIds(Attempt, ids, LEASE_COLUMNS);

export const readOpenAttemptsOfWorker = (reader: Reader, workerId: number) =>
  reader.select(Attempt, sql`${OPEN} AND worker_id = ${workerId}`, LEASE_COLUMNS);

/** Those that have one of the keys and one of the workers. */
export const readOpenAttemptsOfClaims = (reader: Reader, workerIds: number[], claimKeys: string[]) =>
  reader.select(Attempt, sql`${OPEN} AND claim_key IN ${claimKeys} AND worker_id IN ${workerIds}`, [
    "id",
    "taskId",
    "workerId",
    "claimKey",
    "number",
    "secret",
    "expiresAt",
  ]);

export const readOpenAttemptsOfTasks = (reader: Reader, taskIds: number[]) =>
  reader.select(
    Attempt,
    sql`${useIndex("attempts_by_task")} WHERE task_id IN ${taskIds} AND outcome IS NULL`,
    LEASE_COLUMNS,
  );

/** When a lease may be taken back. One from before an outage first gets a whole lease length to be heard from. */
function expiry(availableSince: number): Sql {
  const ends = sql`CASE WHEN expires_at < timeout_at THEN expires_at ELSE timeout_at END`;
  const grace = sql`${availableSince} + lease_ms`;
  return sql`CASE WHEN started_at < ${availableSince} AND ${ends} < ${grace} THEN ${grace} ELSE ${ends} END`;
}

/** The time of the first expiry, and the attempts whose time has come. */
export async function findExpiredAttempts(reader: Reader, availableSince: number, { now, skipped, limit }: DueSearch) {
  const open = sql`${OPEN} ${except(skipped)}`;
  const next = await reader.value(sql`SELECT MIN(${expiry(availableSince)}) FROM attempts ${open}`);
  const expired = sql`${open} AND ${expiry(availableSince)} <= ${now} ${limitTo(limit)}`;
  return { next, attempts: next === null || next > now ? [] : await reader.select(Attempt, expired, LEASE_COLUMNS) };
}

export const readStillExpired = (reader: Reader, ids: number[], availableSince: number, now: number) =>
  reader.select(Attempt, sql`${useIndex("PRIMARY")} WHERE id IN ${ids} AND ${expiry(availableSince)} <= ${now}`, [
    "id",
    "expiresAt",
    "timeoutAt",
  ]);
