import { Run, Task, type LabelKind, type RunFilter, type TaskFilter } from "../../../entities";
import { sql, type Condition } from "../../sql";
import { having, within } from "./conditions";
import type { List } from "./keyset";
import { hasLabel, lacksLabel, scanOfLabel } from "./labels";
import { runStatesOf } from "./runs";
import type { Scan } from "./scan";
import { taskConditions, tasksOfRuns } from "./tasks";

// The lists of a view token. No row is in two of their scans, since a count adds the scans up.

interface Work {
  appId: number;
  taskIds: number[];
  /** Child runs included. */
  runIds: number[];
  tags: string[];
}

/** A scan for each tag, and one for each other way in which a row may be named. */
function scansOf(
  table: "tasks" | "runs",
  kind: LabelKind,
  work: Work,
  named: Condition[][],
  rest: Condition[],
): Scan[] {
  const where = [...having({ app_id: work.appId }), ...rest];
  const lacking = work.tags.map((tag) => lacksLabel(table, kind, tag));
  return [
    ...work.tags.map((tag, at) => scanOfLabel(table, kind, tag, [...where, ...lacking.slice(0, at)])),
    ...named.map((way) => ({ index: "PRIMARY", where: [...way, ...where, ...lacking] })),
  ];
}

export function taskListOfView(
  work: Work,
  criteria: Pick<TaskFilter, "states" | "tag" | "since" | "until">,
): List<Task> {
  const { taskIds, runIds } = work;
  const named = [
    ...(taskIds.length > 0 ? [having({ id: taskIds })] : []),
    ...(runIds.length > 0 ? tasksOfRuns(runIds) : []).map((way) => [
      way,
      taskIds.length > 0 && sql`id NOT IN ${taskIds}`,
    ]),
  ];
  const where = [...having({ state: criteria.states }), ...taskConditions(criteria)];
  return { entity: Task, order: "newest", scans: scansOf("tasks", "TASK_TAG", work, named, where) };
}

export function runListOfView(work: Work, criteria: RunFilter): List<Run> {
  const named = work.runIds.length > 0 ? [having({ id: work.runIds })] : [];
  const where = [
    ...having({ state: runStatesOf(criteria) }),
    ...within("created_at", criteria),
    criteria.tag != null && hasLabel("runs", "RUN_TAG", criteria.tag),
  ];
  return { entity: Run, order: "newest", scans: scansOf("runs", "RUN_TAG", work, named, where) };
}
