import { raw, sql } from "../../database/sql";
import { Run } from "../../entities";
import { RunState } from "../../rules/states/enums";
import { distinct } from "../../rules/values/lists";
import { END_RUN_STATES } from "../../rules/states/transitions";
import type { Context } from "../context";
import type { RunFilter } from "../inputs/filters";
import type { List } from "../paging/keyset";
import { appsInScope, equals, MOST_SCANS, namedInApps, within } from "./scope";

function statesOf({ states, reachedEnd }: RunFilter): RunState[] {
  const fits = (state: RunState) =>
    reachedEnd == null || (state !== "SKIPPED" && END_RUN_STATES.includes(state) === reachedEnd);
  return distinct(states ?? Object.values(RunState)).filter(fits);
}

/** The runs of some schedules, or of some apps. */
export function runsOf(owner: "schedule" | "app", ids: number[], filter: RunFilter): List<Run> {
  const states = statesOf(filter);
  const column = `${owner}_id`;
  const rest = [
    equals("had_errors", filter.hadErrors),
    equals("run_key", filter.key),
    ...within("created_at", filter.since, filter.until),
  ];
  const scans =
    filter.key == null && ids.length * states.length <= MOST_SCANS
      ? ids.flatMap((id) =>
          states.map((state) => ({
            index: `runs_by_${owner}`,
            where: [equals(column, id), equals("state", state), ...rest],
          })),
        )
      : [
          {
            index: filter.key == null ? "PRIMARY" : "runs_by_key",
            where: [sql`${raw(column)} IN ${ids} AND state IN ${states}`, ...rest],
          },
        ];
  return { entity: Run, order: "newest", scans };
}

export async function filteredRuns(context: Context, filter: RunFilter): Promise<List<Run>> {
  const appIds = await appsInScope(context, filter.app);
  if (filter.schedule != null)
    return runsOf("schedule", await namedInApps(context, "schedules", appIds, filter.schedule), filter);
  return runsOf("app", appIds ?? (await context.reader.values(sql`SELECT id FROM apps`)), filter);
}
