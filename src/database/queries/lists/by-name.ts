import { ApiKey, App, Job, Schedule, Topic, Worker, type JobFilter, type ScheduleFilter } from "../../../entities";
import { DOT_ABOVE, LIMITS, searchPatterns } from "../../../rules";
import { all, raw, sql, type Condition } from "../../sql";
import type { EntityClass } from "../../table";
import { having, type Wanted } from "./conditions";
import type { List } from "./keyset";

const byName = <T extends { name: string }>(entity: EntityClass<T>, where: Condition[]): List<T> => ({
  entity,
  order: { by: "name" },
  scans: [{ where }],
});

/** The text is in the name, the display name or the description, in any letter case. */
function matching(search: Wanted<string>): Condition {
  const text = search?.trim();
  if (!text) return null;
  // No column holds this much, even if every character takes two units.
  if (text.length > 2 * LIMITS.textLength) return raw("1 = 0");
  const patterns = searchPatterns(text);
  const holds = (column: string) =>
    all(patterns.map((pattern) => sql`REPLACE(${raw(column)}, ${DOT_ABOVE}, '') REGEXP ${pattern}`));
  return sql`(${holds("name")} OR ${holds("display_name")} OR ${holds("description")})`;
}

export const keyList = () => byName(ApiKey, []);

export const appList = (ids: number[] | null) => byName(App, having({ tombstone: 0, id: ids }));

export const jobList = (appIds: number[] | null, { modes, enabled, search }: JobFilter = {}) =>
  byName(Job, [...having({ tombstone: 0, app_id: appIds, mode: modes, enabled }), matching(search)]);

export const scheduleList = (
  appIds: number[] | null,
  { enabled, type, group, project, category, search }: ScheduleFilter = {},
) =>
  byName(Schedule, [
    ...having({ tombstone: 0, app_id: appIds, enabled, type, group_name: group, project }),
    category ? sql`(category = ${category} OR INSTR(category, ${`${category}/`}) = 1)` : null,
    matching(search),
  ]);

export const topicList = (appId: number) => byName(Topic, having({ app_id: appId }));

export const workerList = (appId: number, online: Wanted<boolean>): List<Worker> => ({
  entity: Worker,
  order: { by: "instance" },
  scans: [{ where: having({ app_id: appId, online }) }],
});
