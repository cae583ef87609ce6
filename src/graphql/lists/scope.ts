import { In } from "typeorm";
import type { EntityClass } from "../../database";
import { covers } from "../../engine";
import { App, Job, type Definition, type Schedule } from "../../entities";
import { groupBy, idsOf } from "../../rules";
import type { Context } from "../context/context";

type Name = string | null | undefined;

/** A name means the living one. Where none lives, it means those deleted, whose history stays readable. */
function livingOrDeleted(rows: Definition[]): number[] {
  const living = rows.filter((row) => row.tombstone === 0);
  return idsOf(living.length > 0 ? living : rows);
}

/** The apps that a list may show: those that the key covers, narrowed by a name. Null: every app. */
export async function appsInScope({ reader, caller }: Context, name: Name): Promise<number[] | null> {
  if (name == null) return caller.key.appIds;
  const apps = await reader.find(App, { select: { id: true, tombstone: true }, where: { name } });
  return livingOrDeleted(apps).filter((id) => covers(caller, id));
}

export async function namedInApps(
  context: Context,
  entity: EntityClass<Job | Schedule>,
  appIds: number[] | null,
  name: string,
): Promise<number[]> {
  // The index of names begins with the app, so the apps are always named.
  const where = { appId: In(appIds ?? (await context.reader.findIds(App, {}))), name };
  const rows = await context.reader.find(entity, { select: { id: true, appId: true, tombstone: true }, where });
  return [...groupBy(rows, (row) => row.appId).values()].flatMap(livingOrDeleted);
}

/** The jobs that a filter's app and job leave. Null: every job. */
export async function jobsInScope(
  context: Context,
  { app, job }: { app?: Name; job?: Name },
): Promise<number[] | null> {
  const appIds = await appsInScope(context, app);
  if (job != null) return namedInApps(context, Job, appIds, job);
  return appIds && context.reader.findIds(Job, { appId: In(appIds) });
}
