import { Item, Task, type TaskFilter } from "../../../entities";
import type { TaskState } from "../../../rules";
import { sql, type Condition } from "../../sql";
import { having, matching, within, type Wanted } from "./conditions";
import type { List } from "./keyset";
import { hasLabel, scanOfLabel } from "./labels";
import { MOST_SCANS, type Scan } from "./scan";

export interface TaskCriteria extends Omit<TaskFilter, "backfillId" | "runId"> {
  backfillId?: Wanted<number>;
}

interface TaskScope {
  jobIds?: Wanted<number[]>;
  states?: Wanted<TaskState[]>;
  runId?: Wanted<number>;
  key?: Wanted<string>;
  /** The pairs of those jobs and states that have any tasks, if they are known. Each is one range of an index. */
  groups?: { jobId: number; state: TaskState }[];
}

export const taskConditions = (criteria: TaskCriteria): Condition[] => [
  ...having({ backfill_id: criteria.backfillId, lane: criteria.lane }),
  criteria.tag != null && hasLabel("tasks", "TASK_TAG", criteria.tag),
  matching(["task_key"], criteria.search),
  ...within("created_at", criteria),
  ...within("data_time", { since: criteria.dataFrom, until: criteria.dataTo }),
];

/** The scan of the criteria's tag or lane, if they have one. */
export function labelScan({ tag, lane }: TaskCriteria, where: Condition[]): Scan | null {
  if (tag != null) return scanOfLabel("tasks", "TASK_TAG", tag, where);
  return lane == null ? null : scanOfLabel("tasks", "TASK_LANE", lane, where);
}

/** The tasks of their steps, and those of their items. */
export const tasksOfRuns = (runIds: number[]): Condition[] => [
  sql`id IN (SELECT task_id FROM visits WHERE run_id IN ${runIds})`,
  sql`id IN (SELECT i.task_id FROM visits v JOIN items i ON i.visit_id = v.id WHERE v.run_id IN ${runIds})`,
];

export function taskList({ jobIds, states, runId, key, groups }: TaskScope, criteria: TaskCriteria = {}): List<Task> {
  const rest = taskConditions(criteria);
  const where = [...having({ job_id: jobIds, state: states, task_key: key }), ...rest];
  if (runId != null) {
    const scans = tasksOfRuns([runId]).map((ofRun) => ({ index: "PRIMARY", where: [ofRun, ...where] }));
    return { entity: Task, order: "newest", scans };
  }
  const byLabel = key == null && labelScan(criteria, where);
  if (byLabel) return { entity: Task, order: "newest", scans: [byLabel] };
  const scans =
    groups && groups.length <= MOST_SCANS
      ? groups.map(({ jobId, state }) => ({
          index: "tasks_by_state",
          where: having({ job_id: jobId, state }),
          sieve: rest,
        }))
      : [key != null ? { index: "tasks_by_key", where } : { index: "PRIMARY", where: [], sieve: where }];
  return { entity: Task, order: "newest", scans };
}

/** The one task of a step, if it has it. */
export const stepTaskList = (taskId: number | null, states: Wanted<TaskState[]>): List<Task> => ({
  entity: Task,
  order: "oldest",
  scans: taskId === null ? [] : [{ where: having({ id: taskId, state: states }) }],
});

/** The items of a visit that have a task. */
export const itemList = (visitId: number, states: Wanted<TaskState[]>): List<Item> => ({
  entity: Item,
  order: "oldest",
  scans: [
    {
      index: "items_of_visit",
      where: [
        sql`visit_id = ${visitId} AND task_id IS NOT NULL`,
        states != null && sql`(SELECT state FROM tasks WHERE tasks.id = items.task_id) IN ${states}`,
      ],
    },
  ],
});
