import { Run, type RunFilter } from "../../../entities";
import { distinct, END_RUN_STATES, RunState } from "../../../rules";
import { sql } from "../../sql";
import { having, matching, within } from "./conditions";
import type { List } from "./keyset";
import { scanOfLabel } from "./labels";
import { MOST_SCANS, type Scan } from "./scan";

export const runStatesOf = ({ states, reachedEnd }: RunFilter): RunState[] =>
  distinct(states ?? Object.values(RunState)).filter(
    (state) => reachedEnd == null || (state !== "SKIPPED" && END_RUN_STATES.includes(state) === reachedEnd),
  );

export function runList(owner: "schedule" | "app", ids: number[], criteria: RunFilter, backfillId?: number): List<Run> {
  const { hadErrors, key, tag, search } = criteria;
  const states = runStatesOf(criteria);
  const owned = (id: number | number[], state: RunState | RunState[]) => having({ [`${owner}_id`]: id, state });
  const rest = [
    ...having({ had_errors: hadErrors, run_key: key }),
    ...within("created_at", criteria),
    backfillId !== undefined && sql`backfill_id = ${backfillId} AND parent_id IS NULL`,
    matching(["title", "run_key"], search),
  ];
  const where = [...owned(ids, states), ...rest];
  const listOf = (scans: Scan[]): List<Run> => ({ entity: Run, order: "newest", scans });
  if (tag != null) return listOf([scanOfLabel("runs", "RUN_TAG", tag, where)]);
  if (key != null) return listOf([{ index: "runs_by_key", where }]);
  if (ids.length * states.length > MOST_SCANS) return listOf([{ index: "PRIMARY", where: [], sieve: where }]);
  return listOf(
    ids.flatMap((id) => states.map((state) => ({ index: `runs_by_${owner}`, where: owned(id, state), sieve: rest }))),
  );
}
