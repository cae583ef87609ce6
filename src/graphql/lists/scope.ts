import { all, raw, sql, type Condition, type Sql } from "../../database/sql";
import { covers } from "../../engine/access/caller";
import { LIMITS } from "../../rules/limits/limits";
import { groupBy, idsOf } from "../../rules/values/lists";
import { DOT_ABOVE, searchPatterns } from "../../rules/values/search";
import type { Context } from "../context";

type Named = { id: number; tombstone: number };

/** A name means the living one. Where none lives, it means those deleted, whose history stays readable. */
function livingOrDeleted<T extends Named>(rows: T[]): T[] {
  const living = rows.filter((row) => row.tombstone === 0);
  return living.length > 0 ? living : rows;
}

/** The apps that a list may show: those that the key covers, narrowed by a name. Null: every app. */
export async function appsInScope(
  { reader, caller }: Context,
  name: string | null | undefined,
): Promise<number[] | null> {
  if (name == null) return caller.key.appIds;
  const apps = await reader.rows<Named>(sql`SELECT id, tombstone FROM apps WHERE name = ${name}`);
  return idsOf(livingOrDeleted(apps)).filter((id) => covers(caller, id));
}

export const inApps = (appIds: number[] | null): Condition => appIds && sql`app_id IN ${appIds}`;

/** The jobs or schedules of a name, in the apps given. */
export async function namedInApps(
  { reader }: Context,
  table: "jobs" | "schedules",
  appIds: number[] | null,
  name: string,
): Promise<number[]> {
  const inAnyApp = appIds === null ? sql`app_id IN (SELECT id FROM apps)` : inApps(appIds);
  const rows = await reader.rows<Named & { appId: number }>(
    sql`SELECT id, app_id AS appId, tombstone FROM ${raw(table)} WHERE ${all([inAnyApp, sql`name = ${name}`])}`,
  );
  return [...groupBy(rows, (row) => row.appId).values()].flatMap((ofApp) => idsOf(livingOrDeleted(ofApp)));
}

/** The jobs that a filter's app and job leave. Null: every job. */
export async function jobsInScope(
  context: Context,
  { app, job }: { app?: string | null; job?: string | null },
): Promise<number[] | null> {
  const appIds = await appsInScope(context, app);
  if (job != null) return namedInApps(context, "jobs", appIds, job);
  return appIds && context.reader.values(sql`SELECT id FROM jobs WHERE app_id IN ${appIds}`);
}

export function equals(column: string, value: string | number | boolean | null | undefined): Condition {
  return value != null && sql`${raw(column)} = ${value}`;
}

export function oneOf(column: string, values: readonly string[] | null | undefined): Condition {
  return values && sql`${raw(column)} IN ${[...new Set(values)]}`;
}

/** From the first time, inclusive, to the second, exclusive. */
export function within(column: string, from: number | null | undefined, to: number | null | undefined): Condition[] {
  return [from != null && sql`${raw(column)} >= ${from}`, to != null && sql`${raw(column)} < ${to}`];
}

/** The text is in the name, the display name or the description, in any letter case. */
export function matching(search: string | null | undefined): Condition {
  const text = search?.trim();
  if (!text) return null;
  // No column holds this much, even if every character takes two units.
  if (text.length > 2 * LIMITS.textLength) return raw("1 = 0");
  const patterns = searchPatterns(text);
  const holds = (column: string): Sql =>
    all(patterns.map((pattern) => sql`REPLACE(${raw(column)}, ${DOT_ABOVE}, '') REGEXP ${pattern}`));
  return sql`(${holds("name")} OR ${holds("display_name")} OR ${holds("description")})`;
}

/** Above this many scans, one walk down the table costs less than merging them. */
export const MOST_SCANS = 600;
