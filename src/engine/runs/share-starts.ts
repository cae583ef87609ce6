import { sql } from "../../database/sql";
import { Job, Run, type Schedule } from "../../entities";
import { storedBytes } from "../../entities/large-columns";
import { weight } from "../../rules/limits/budget";
import type { Json } from "../../rules/values/json";
import { byId, distinct } from "../../rules/values/lists";
import type { StepDefinition } from "../../rules/steps/routing";
import type { Tx } from "../tx";
import type { LoadedRun, RunSet } from "./run-set";

export interface Start {
  loaded: LoadedRun;
  step: StepDefinition;
}

export type StepJob = Pick<Job, "id" | "name" | "deletedAt" | "deadline" | "payload">;

/** A task or a child run, its visit and its events. */
const START_ROWS = 3;

/** The size of what a child run of each schedule reads. */
async function childBytes(tx: Tx, ids: number[]): Promise<Map<number, { bytes: number }>> {
  const query = sql`
    SELECT s.id, COALESCE(OCTET_LENGTH(s.params), 0) + COALESCE(OCTET_LENGTH(s.metadata), 0) + OCTET_LENGTH(p.steps) AS bytes
    FROM schedules s JOIN plans p ON p.id = s.plan_id WHERE s.id IN ${ids}`;
  return byId(ids.length === 0 ? [] : await tx.rows<{ id: number; bytes: number }>(query));
}

/**
 * Those of the steps that fit the transaction's budget, with their jobs, and with their runs' params read. Schedules get
 * equal shares of the budget, so that one with a backlog keeps no other waiting. The other steps' runs are deferred.
 */
export async function shareStarts(
  runs: RunSet,
  wanted: Start[],
): Promise<{ starts: Start[]; jobs: Map<number, StepJob> }> {
  const { tx } = runs;
  const jobIds = wanted.map(({ step }) => step.jobId);
  const jobs = byId(await tx.lazy.byIds(Job, jobIds, ["id", "name", "deletedAt", "deadline", "payload"]));
  const children = await childBytes(tx, distinct(wanted.map(({ step }) => step.scheduleId)));

  const sizes = new Map<Json, number>();
  const sizeOf = (value: Json = null) => sizes.get(value) ?? sizes.set(value, storedBytes(value)).get(value) ?? 0;
  const shares = new Map<Schedule, number>();
  const ranked = wanted.map((start) => {
    const { loaded, step } = start;
    const target = children.get(step.scheduleId ?? 0)?.bytes ?? sizeOf(jobs.get(step.jobId ?? 0)?.payload);
    const cost = weight(START_ROWS, target + sizeOf(loaded.run.params) + sizeOf(step.params));
    const share = (shares.get(loaded.schedule) ?? 0) + cost;
    shares.set(loaded.schedule, share);
    return { start, cost, share };
  });
  ranked.sort((a, b) => a.share - b.share);
  const fitting = new Set(tx.budget.take(ranked, ({ cost }) => cost).map(({ start }) => start));

  const starts = wanted.filter((start) => fitting.has(start));
  for (const loaded of distinct(starts.map((start) => start.loaded))) loaded.rounds++;
  for (const loaded of distinct(wanted.map((start) => (fitting.has(start) ? null : start.loaded)))) runs.defer(loaded);
  await tx.fill(Job, distinct(starts.map(({ step }) => jobs.get(step.jobId ?? 0))), ["payload"]);
  await tx.fill(Run, distinct(starts.map(({ loaded }) => loaded.run)), ["params"]);
  return { starts, jobs };
}
