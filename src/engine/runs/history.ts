import { In } from "typeorm";
import { readHistoryRows, readVisitsOfRuns, type HistoryRow, type Reader } from "../../database";
import { Run, type Plan, type Visit } from "../../entities";
import { blockedSteps, distinct, groupBy, idsOf, OPEN_RUN_STATES, slices, weight } from "../../rules";
import { visitsIn } from "./run-loader";
import { stepStatesOf } from "./visits";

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
  return readEach(runs, (ids) => readVisitsOfRuns(reader, ids));
}

/** A step that has had no visit is SKIPPED once it is clear that it will have none. */
export function stepsOf(run: Run, plan: Plan, visits: Visit[]) {
  const latest = new Map(visits.map((visit) => [visit.step, visit]));
  const blocked = blockedSteps(plan, stepStatesOf(visits));
  return plan.steps.map((definition) => {
    const { name } = definition;
    const unvisited = OPEN_RUN_STATES.includes(run.state) && !blocked.has(name) ? "WAITING" : "SKIPPED";
    const { state = unvisited, taskId = null, childRunId = null } = latest.get(name) ?? {};
    return { name, state, definition, taskId, childRunId };
  });
}

export type HistoryEntry = HistoryRow & { ordering: number; isEnd: boolean };

export async function readHistories(reader: Reader, runs: readonly Run[]): Promise<Map<Run, HistoryEntry[]>> {
  const histories = new Map<Run, HistoryEntry[]>();
  for (const [run, rows] of await readEach(runs, (ids) => readHistoryRows(reader, ids))) {
    const entries = rows.map(({ isLast, serial, ...row }, at) => ({
      ...row,
      ordering: at + 1,
      nextStep: !serial || row.endedAt === null ? null : isLast ? row.nextStep : row.step,
      isEnd: Boolean(isLast && row.isEnd),
    }));
    histories.set(run, entries);
  }
  return histories;
}

/** Each run's id, and those of all the runs below it. */
export async function readFamilies(reader: Reader, runs: readonly Run[]): Promise<Map<Run, number[]>> {
  const rootId = In(distinct(runs.map((run) => run.rootId ?? run.id)));
  const below = await reader.find(Run, { select: { id: true, ancestors: true }, where: { rootId } });
  const families = new Map(runs.map((run) => [run.id, [run.id]]));
  for (const { id, ancestors } of below) for (const ancestor of ancestors) families.get(ancestor)?.push(id);
  return new Map(runs.map((run) => [run, families.get(run.id) ?? []]));
}
