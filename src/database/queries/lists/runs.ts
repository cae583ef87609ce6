import { Run } from "../../../entities";
import { RunState } from "../../../rules/states/enums";
import { END_RUN_STATES } from "../../../rules/states/transitions";
import { distinct } from "../../../rules/values/lists";
import { having, within, type Period, type Wanted } from "./conditions";
import { MOST_SCANS, type List } from "./keyset";

interface RunCriteria extends Period {
  states?: Wanted<RunState[]>;
  reachedEnd?: Wanted<boolean>;
  hadErrors?: Wanted<boolean>;
  key?: Wanted<string>;
}

/** The runs of some schedules, or of some apps. */
export function runList(owner: "schedule" | "app", ids: number[], criteria: RunCriteria): List<Run> {
  const { reachedEnd, hadErrors, key } = criteria;
  const states = distinct(criteria.states ?? Object.values(RunState)).filter(
    (state) => reachedEnd == null || (state !== "SKIPPED" && END_RUN_STATES.includes(state) === reachedEnd),
  );
  const scan = (index: string, id: number | number[], state: RunState | RunState[]) => ({
    index,
    where: [
      ...having({ [`${owner}_id`]: id, state, had_errors: hadErrors, run_key: key }),
      ...within("created_at", criteria),
    ],
  });
  const scans =
    key == null && ids.length * states.length <= MOST_SCANS
      ? ids.flatMap((id) => states.map((state) => scan(`runs_by_${owner}`, id, state)))
      : [scan(key == null ? "PRIMARY" : "runs_by_key", ids, states)];
  return { entity: Run, order: "newest", scans };
}
