import { build } from "../../database";
import { Schedule, type App, type ScheduleInput } from "../../entities";
import { byId, checkName, pluck, required } from "../../rules";
import { auditEach, createdBy, updatedBy, type Caller } from "../access";
import {
  checkUnused,
  DELETION_COLUMNS,
  forEachDefinition,
  markDeleted,
  markEdited,
  type Declaration,
} from "../definitions";
import { withRuns } from "../runs";
import type { Tx } from "../transaction/tx";
import { armSchedule } from "./cursor";
import { cancelRunsOfDeleted } from "./open-runs";
import { currentSteps, savePlans, unlinkSteps } from "./plans";
import { applyScheduleSettings } from "./settings";

export interface ScheduleWrite extends Declaration<ScheduleInput> {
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
  const existing = await tx.lock(Schedule, pluck(writes, "id"));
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
  const schedulesOf = (some: typeof saved) => pluck(some, "schedule");
  const [created, edited] = [saved.filter(({ isNew }) => isNew), saved.filter(({ isNew }) => !isNew)];

  const added = await tx.insert(Schedule, schedulesOf(created));
  const kept = await currentSteps(tx, schedulesOf(edited.filter(({ input }) => input.steps === undefined)));
  const drafts = saved.map(({ schedule, input }) => ({ schedule, steps: kept.get(schedule.id) ?? input.steps ?? [] }));
  await savePlans(tx, app.id, drafts, list);
  await tx.update(Schedule, added, ["planId"]);
  await tx.replace(Schedule, existing);
  for (const schedule of added) tx.changed(schedule, "CREATED");
  await withRuns(tx, { schedules: existing }, (runs) => existing.forEach((schedule) => runs.noteEdit(schedule)));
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

/** The app must be locked. */
export async function removeSchedules(tx: Tx, caller: Caller, ids: number[]): Promise<Schedule[]> {
  if (ids.length === 0) return [];
  const schedules = await tx.lock(Schedule, ids);
  await unlinkSteps(tx, ids);
  await checkUnused(tx, schedules, "childId");
  for (const schedule of schedules) markDeleted(tx, caller, schedule);
  await withRuns(tx, { schedules }, (runs) => cancelRunsOfDeleted(runs, schedules));
  await tx.update(Schedule, schedules, [...DELETION_COLUMNS, "nextSlot", "dueAt"]);
  await auditEach(
    tx,
    caller,
    "deleteSchedule",
    schedules.map((schedule) => [schedule, { name: schedule.name }]),
  );
  return schedules;
}
