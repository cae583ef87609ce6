import { build } from "../../database/session";
import { sql } from "../../database/sql";
import { Schedule, StepLink, type App } from "../../entities";
import { checkName } from "../../rules/input/checks";
import { byId, only, required } from "../../rules/values/lists";
import { conflict, quote } from "../../rules/input/refusal";
import { createdBy, updatedBy, type Caller } from "../access/caller";
import { lockApp, lockAppOf } from "../access/lookup";
import { auditEach } from "../audit";
import {
  DELETION_COLUMNS,
  forEachDefinition,
  markDeleted,
  markEdited,
  type Declaration,
} from "../definitions/definitions";
import { advanceRuns } from "../runs/advance";
import { RunSet } from "../runs/run-set";
import type { Store } from "../store";
import type { Tx } from "../tx";
import { armSchedule } from "./cursor";
import { windDown } from "./open-runs";
import { currentSteps, savePlans, unlinkSteps } from "./plans";
import { applyScheduleSettings, type ScheduleSettings } from "./settings";

export interface ScheduleWrite extends Declaration<ScheduleSettings> {
  /** Null for a new one, whose name must be free. */
  id: number | null;
  ifRevision?: number | null;
}

/**
 * Creates and edits schedules, which may be steps of each other. The app must be locked. `list` is where they stand in
 * the caller's input, if in a list.
 */
export async function saveSchedules(
  tx: Tx,
  caller: Caller,
  app: App,
  writes: ScheduleWrite[],
  list: string | null = null,
): Promise<Schedule[]> {
  if (writes.length === 0) return [];
  const existing = await tx.lock(
    Schedule,
    writes.map(({ id }) => id),
  );
  const locked = byId(existing);
  const stamps = { ...createdBy(tx, caller), ...updatedBy(tx, caller) };
  const saved = await forEachDefinition(list, writes, ({ id, name, input, ifRevision }) => {
    const isNew = id === null;
    const schedule = isNew
      ? build(Schedule, { appId: app.id, name: checkName("name", name), ...stamps })
      : required(locked, id);
    const before = isNew ? null : { ...schedule };
    if (!isNew) markEdited(tx, caller, schedule, ifRevision);
    applyScheduleSettings(schedule, input);
    armSchedule(tx, schedule, app, before);
    return { schedule, input, isNew };
  });
  const schedulesOf = (some: typeof saved) => some.map(({ schedule }) => schedule);
  const [created, edited] = [saved.filter(({ isNew }) => isNew), saved.filter(({ isNew }) => !isNew)];

  const added = await tx.insert(Schedule, schedulesOf(created));
  const kept = await currentSteps(tx, schedulesOf(edited.filter(({ input }) => input.steps === undefined)));
  const drafts = saved.map(({ schedule, input }) => ({ schedule, steps: kept.get(schedule.id) ?? input.steps ?? [] }));
  await savePlans(tx, app.id, drafts, list);
  await tx.update(Schedule, added, ["planId"]);
  await tx.replace(Schedule, existing);
  for (const schedule of added) tx.changed(schedule, "CREATED");
  // A change to ALLOW frees the runs that wait.
  const runs = new RunSet(tx, existing);
  for (const schedule of existing) runs.unblocked.add(schedule);
  await advanceRuns(runs);
  await auditEach(
    tx,
    caller,
    "createSchedule",
    created.map(({ schedule, input }) => [schedule, { name: schedule.name, ...input }]),
  );
  await auditEach(
    tx,
    caller,
    "updateSchedule",
    edited.map(({ schedule, input }) => [schedule, input]),
  );
  return schedulesOf(saved);
}

export function createSchedule(
  store: Store,
  caller: Caller,
  appName: string,
  name: string,
  input: ScheduleSettings,
): Promise<Schedule> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    if (await tx.findOne(Schedule, { appId: app.id, name: checkName("name", name), tombstone: 0 })) {
      throw conflict("name", `the app has a schedule ${quote(name)} already. Choose another name, or update that one.`);
    }
    return only(await saveSchedules(tx, caller, app, [{ id: null, name, input }]));
  });
}

export function updateSchedule(
  store: Store,
  caller: Caller,
  id: number,
  input: ScheduleSettings,
  ifRevision?: number | null,
): Promise<Schedule> {
  return store.transact(async (tx) => {
    const [app, { name }] = await lockAppOf(tx, caller, Schedule, id);
    return only(await saveSchedules(tx, caller, app, [{ id, name, input, ifRevision }]));
  });
}

/** The app must be locked. */
export async function removeSchedules(tx: Tx, caller: Caller, ids: number[]): Promise<Schedule[]> {
  if (ids.length === 0) return [];
  const schedules = await tx.lock(Schedule, ids);
  await unlinkSteps(tx, ids);
  const [link] = await tx.select(StepLink, sql`WHERE child_id IN ${ids} LIMIT 1`);
  const [group] = await tx.byIds(Schedule, [link?.scheduleId ?? null], ["name"]);
  if (group) {
    const { name } = required(byId(schedules), link?.childId);
    throw conflict(
      "id",
      `the group ${quote(group.name)} has a step that runs the schedule ${quote(name)}. Edit or delete the group first.`,
    );
  }
  for (const schedule of schedules) markDeleted(tx, caller, schedule);
  const runs = new RunSet(tx, schedules);
  await windDown(runs, schedules);
  await advanceRuns(runs);
  await tx.update(Schedule, schedules, [...DELETION_COLUMNS, "nextSlot", "dueAt"]);
  await auditEach(
    tx,
    caller,
    "deleteSchedule",
    schedules.map((schedule) => [schedule, { name: schedule.name }]),
  );
  return schedules;
}

export function deleteSchedule(store: Store, caller: Caller, id: number): Promise<Schedule> {
  return store.transact(async (tx) => {
    await lockAppOf(tx, caller, Schedule, id);
    return only(await removeSchedules(tx, caller, [id]));
  });
}
