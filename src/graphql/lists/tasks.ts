import { all, sql, type Condition } from "../../database/sql";
import { COUNT_OF } from "../../engine/counts/count-changes";
import { readTallies } from "../../engine/counts/tallies";
import type { Selection } from "../../engine/tasks/bulk";
import { findAppId } from "../../engine/access/lookup";
import { Attempt, Backfill, Task, type Tally } from "../../entities";
import { TaskState } from "../../rules/states/enums";
import { parseId, parseOptionalId } from "../../rules/input/ids";
import { distinct } from "../../rules/values/lists";
import { badInput, notFound, quote } from "../../rules/input/refusal";
import type { Context } from "../context";
import type { AttemptFilter, BulkTaskFilter, TaskFilter } from "../inputs/filters";
import { decodeCursor } from "../paging/cursors";
import type { List, Scan } from "../paging/keyset";
import { appsInScope, equals, inApps, jobsInScope, MOST_SCANS, oneOf, within } from "./scope";

const statesOf = (states: TaskState[] | null | undefined) => distinct(states ?? Object.values(TaskState));
const countIn = (tally: Tally, states: TaskState[]) => states.reduce((sum, state) => sum + tally[COUNT_OF[state]], 0);

function scanOf(jobId: number, state: TaskState, conditions: Condition[] = []): Scan {
  return { index: "tasks_by_state", where: [sql`job_id = ${jobId} AND state = ${state}`, ...conditions] };
}

export function tasksOfJob({ loaders }: Context, jobId: number, given: TaskState[] | null | undefined): List<Task> {
  const states = statesOf(given);
  const count = async () => countIn(await loaders.tally("JOB", jobId), states);
  return { entity: Task, order: "newest", scans: states.map((state) => scanOf(jobId, state)), count };
}

function conditionsOf(filter: TaskFilter): Condition[] {
  return [
    equals("backfill_id", parseOptionalId("backfill", filter.backfillId, "filter.backfillId")),
    ...within("created_at", filter.since, filter.until),
    ...within("data_time", filter.dataFrom, filter.dataTo),
  ].filter(Boolean);
}

/** A backfill's tasks are found through its job. */
async function jobsOf(context: Context, filter: TaskFilter): Promise<number[] | null> {
  const jobIds = await jobsInScope(context, filter);
  if (filter.backfillId == null) return jobIds;
  const backfill = await context.loaders.find(Backfill, parseId("backfill", filter.backfillId, "filter.backfillId"));
  return backfill && (jobIds?.includes(backfill.jobId) ?? true) ? [backfill.jobId] : [];
}

export async function filteredTasks(context: Context, filter: TaskFilter): Promise<List<Task>> {
  const conditions = conditionsOf(filter);
  const runId = parseOptionalId("run", filter.runId, "filter.runId");
  const jobIds = await jobsOf(context, filter);
  const where = [
    jobIds && sql`job_id IN ${jobIds}`,
    oneOf("state", filter.states),
    equals("task_key", filter.key),
    ...conditions,
  ];
  const list = { entity: Task, order: "newest" } as const;
  if (runId !== null) {
    return {
      ...list,
      scans: [{ index: "PRIMARY", where: [sql`id IN (SELECT task_id FROM visits WHERE run_id = ${runId})`, ...where] }],
    };
  }
  if (filter.key != null) return { ...list, scans: [{ index: "tasks_by_key", where }] };

  const states = statesOf(filter.states);
  const readAll = async () => [
    ...(
      await readTallies(context.reader, "JOB", jobIds ?? (await context.reader.values(sql`SELECT id FROM jobs`)))
    ).values(),
  ];
  const tallies = jobIds === null && filter.states == null ? null : await readAll();
  const merged = tallies?.flatMap((tally) =>
    states.filter((state) => countIn(tally, [state]) > 0).map((state) => scanOf(tally.subjectId, state, conditions)),
  );
  const count = async () => (tallies ?? (await readAll())).reduce((sum, tally) => sum + countIn(tally, states), 0);
  const scans = merged && merged.length <= MOST_SCANS ? merged : [{ index: "PRIMARY", where }];
  return { ...list, scans, count: conditions.length === 0 ? count : undefined };
}

export async function filteredAttempts(context: Context, filter: AttemptFilter): Promise<List<Attempt>> {
  const taskId = parseOptionalId("task", filter.taskId, "filter.taskId");
  const workerId = parseOptionalId("worker", filter.workerId, "filter.workerId");
  const jobIds = await jobsInScope(context, filter);
  const rest = [
    equals("task_id", taskId),
    equals("worker_id", workerId),
    oneOf("outcome", filter.outcomes),
    equals("error_code", filter.errorCode),
    ...within("started_at", filter.since, filter.until),
  ];
  const where = [
    filter.job == null ? inApps(await appsInScope(context, filter.app)) : sql`job_id IN ${jobIds ?? []}`,
    ...rest,
  ];
  const list = (scans: Scan[]): List<Attempt> => ({ entity: Attempt, order: "newest", scans });

  if (taskId !== null) return list([{ index: "attempts_by_task", where }]);
  // Successes are most of history, and only errors have a code: without them, the outcome narrows best.
  const outcomes = filter.outcomes ?? (filter.errorCode == null ? null : ["FAILED", "TIMED_OUT", "LOST"]);
  if (outcomes && !outcomes.includes("SUCCEEDED")) {
    const wanted = distinct(outcomes);
    if (jobIds && jobIds.length * wanted.length <= MOST_SCANS) {
      const scanOfJob = (id: number, outcome: string): Scan => ({
        index: "attempts_unsuccessful",
        where: [sql`unsuccessful_job_id = ${id} AND outcome = ${outcome}`, ...rest],
      });
      return list(jobIds.flatMap((id) => wanted.map((outcome) => scanOfJob(id, outcome))));
    }
    return list(
      wanted.map((outcome) => ({
        index: "attempts_by_outcome",
        where: [sql`outcome = ${outcome} AND claim_key = ''`, all(where)],
      })),
    );
  }
  if (workerId !== null) return list([{ index: "attempts_by_worker", where }]);
  if (jobIds && jobIds.length <= MOST_SCANS)
    return list(jobIds.map((id) => ({ index: "attempts_by_job", where: [sql`job_id = ${id}`, ...rest] })));
  return list([{ index: "PRIMARY", where }]);
}

export interface BulkArgs {
  ids?: string[] | null;
  filter?: BulkTaskFilter | null;
  after?: string | null;
}

export const BULK_LIST = "bulk_tasks";

export async function selectionOf(context: Context, { ids, filter, after }: BulkArgs): Promise<Selection> {
  if (ids && !filter) return { ids: ids.map((id, at) => parseId("task", id, `ids[${at}]`)) };
  if (ids || !filter) throw badInput("ids", "give either ids or filter, and not both.");
  await findAppId(context.reader, context.caller, filter.app);
  if (filter.job != null && (await jobsInScope(context, filter))?.length === 0) {
    throw notFound("filter.job", `the app has no job ${quote(filter.job)}. Check the name.`);
  }
  const jobIds = (await jobsOf(context, filter)) ?? [];
  return {
    jobIds,
    states: distinct(filter.states),
    conditions: conditionsOf(filter),
    after: decodeCursor(BULK_LIST, "after", after)?.id ?? 0,
  };
}
