import type { Reader } from "../../database/session";
import { sql } from "../../database/sql";
import { Run, Task, Visit, type Plan } from "../../entities";
import { slices, weight } from "../../rules/limits/budget";
import type { StepState } from "../../rules/states/enums";
import type { Json } from "../../rules/values/json";
import { byId, distinct, groupBy, idsOf } from "../../rules/values/lists";
import { blockedSteps, type StepDefinition } from "../../rules/steps/routing";
import { OPEN_RUN_STATES } from "../../rules/states/transitions";
import { visitsIn } from "./run-set";
import { inputVisits, stepStatesOf } from "./visits";

/** Reads runs a slice at a time, since each may have a thousand visits. `read` gives the rows of some runs, in order. */
async function readEach<R extends { runId: number }>(
  runs: readonly Run[],
  read: (runIds: number[]) => Promise<R[]>,
): Promise<Map<Run, R[]>> {
  const found = new Map<Run, R[]>();
  for (const some of slices(runs, (run) => weight(1 + visitsIn(run)))) {
    const rows = groupBy(await read(idsOf(some)), (row) => row.runId);
    for (const run of some) found.set(run, rows.get(run.id) ?? []);
  }
  return found;
}

export function readVisits(reader: Reader, runs: readonly Run[]): Promise<Map<Run, Visit[]>> {
  return readEach(runs, async (ids) =>
    (await reader.select(Visit, sql`WHERE run_id IN ${ids}`)).sort((a, b) => a.id - b.id),
  );
}

export interface StepStatus {
  name: string;
  state: StepState;
  definition: StepDefinition;
  taskId: number | null;
  childRunId: number | null;
}

/** A step that has had no visit is SKIPPED once it is clear that it will have none. */
export function stepsOf(run: Run, plan: Plan, visits: Visit[]): StepStatus[] {
  const latest = new Map(visits.map((visit) => [visit.step, visit]));
  const blocked = blockedSteps(plan, stepStatesOf(visits));
  return plan.steps.map((definition) => {
    const { name } = definition;
    const unvisited = OPEN_RUN_STATES.includes(run.state) && !blocked.has(name) ? "WAITING" : "SKIPPED";
    const { state = unvisited, taskId = null, childRunId = null } = latest.get(name) ?? {};
    return { name, state, definition, taskId, childRunId };
  });
}

const INPUT_COLUMNS = ["id", "runId", "step", "state", "taskId", "finishNumber"] as const;

/** For each task, the visits whose outputs it gets. */
async function readInputVisits(reader: Reader, tasks: Task[]) {
  const own = await reader.select(
    Visit,
    sql`WHERE run_id IN ${distinct(tasks.map((task) => task.runId))} AND task_id IN ${idsOf(tasks)} AND finished_before > 0`,
    ["runId", "taskId", "finishedBefore"],
  );
  if (own.length === 0) return [];
  const earlier = await reader.select(
    Visit,
    sql`WHERE run_id IN ${distinct(own.map((visit) => visit.runId))} AND state = 'SUCCEEDED'
        AND finish_number <= ${Math.max(...own.map((visit) => visit.finishedBefore))}`,
    INPUT_COLUMNS,
  );
  const earlierOf = groupBy(
    earlier.sort((a, b) => a.id - b.id),
    (visit) => visit.runId,
  );
  return own.map(({ runId, taskId, finishedBefore }) => ({
    taskId,
    visits: inputVisits(earlierOf.get(runId) ?? [], finishedBefore),
  }));
}

/** The inputs of tasks in runs. They are read from the earlier tasks, and stored nowhere else. */
export async function readInputs(reader: Reader, tasks: readonly Task[]): Promise<Map<Task, Json>> {
  const inputs = new Map<number | null, Json>();
  for (const some of slices(tasks, (task) => weight(1, task.bytes))) {
    const sources = await readInputVisits(reader, some);
    const taskIds = sources.flatMap(({ visits }) => visits.map((visit) => visit.taskId));
    const outputs = byId(await reader.byIds(Task, taskIds, ["id", "output"]));
    for (const { taskId, visits } of sources) {
      const entries = visits.map((visit) => [visit.step, outputs.get(visit.taskId ?? 0)?.output ?? null] as const);
      inputs.set(taskId, Object.fromEntries(entries));
    }
  }
  return new Map(tasks.map((task) => [task, inputs.get(task.id) ?? {}]));
}

export interface HistoryEntry {
  ordering: number;
  step: string;
  nextStep: string | null;
  isEnd: boolean;
  taskId: number | null;
  attemptId: number | null;
  childRunId: number | null;
  startedAt: number;
  endedAt: number | null;
}

type Joined = Omit<HistoryEntry, "ordering" | "isEnd"> & {
  runId: number;
  isEnd: number;
  isLast: number;
  serial: number;
};

/** Reads the attempts and child runs of each run's visits, by the same rules as the view run_history. */
export async function readHistories(reader: Reader, runs: readonly Run[]): Promise<Map<Run, HistoryEntry[]>> {
  const query = (runIds: number[]) => sql`
    SELECT v.run_id AS runId, v.step, v.next_step AS nextStep, v.is_end AS isEnd, v.task_id AS taskId, a.id AS attemptId,
      c.id AS childRunId, COALESCE(a.started_at, c.started_at, c.created_at) AS startedAt,
      COALESCE(a.ended_at, c.ended_at) AS endedAt, p.execution = 'SERIAL' AS serial,
      (a.id IS NULL OR a.number = t.attempt_count) AND v.state <> 'ACTIVE' AS isLast
    FROM visits v JOIN runs r ON r.id = v.run_id JOIN plans p ON p.id = r.plan_id
      LEFT JOIN tasks t ON t.id = v.task_id LEFT JOIN attempts a ON a.task_id = v.task_id
      LEFT JOIN runs c ON c.id = v.child_run_id
    WHERE v.run_id IN ${runIds} AND (a.id IS NOT NULL OR c.id IS NOT NULL)
    ORDER BY startedAt, v.id, a.number`;
  const rows = await readEach(runs, (ids) => reader.rows<Joined>(query(ids)));
  const entryOf = ({ isLast, serial, ...row }: Joined, at: number): HistoryEntry => ({
    ...row,
    ordering: at + 1,
    nextStep: !serial || row.endedAt === null ? null : isLast ? row.nextStep : row.step,
    isEnd: Boolean(isLast && row.isEnd),
  });
  return new Map([...rows].map(([run, joined]) => [run, joined.map(entryOf)]));
}

/** Each run's id, and those of all the runs below it. */
export async function readFamilies(reader: Reader, runs: readonly Run[]): Promise<Map<Run, number[]>> {
  const below = await reader.select(Run, sql`WHERE root_id IN ${runs.map((run) => run.rootId ?? run.id)}`, [
    "id",
    "ancestors",
  ]);
  const families = new Map(runs.map((run) => [run.id, [run.id]]));
  for (const { id, ancestors } of below) for (const ancestor of ancestors) families.get(ancestor)?.push(id);
  return new Map(runs.map((run) => [run, families.get(run.id) ?? []]));
}
