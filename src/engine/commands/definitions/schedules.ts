import { Schedule } from "../../../entities";
import { checkName } from "../../../rules/input/checks";
import { conflict, quote } from "../../../rules/input/refusal";
import { only } from "../../../rules/values/lists";
import type { Caller } from "../../access/caller";
import { lockApp, lockAppOf } from "../../access/lookup";
import { removeSchedules, saveSchedules } from "../../schedules/define";
import type { ScheduleSettings } from "../../schedules/settings";
import type { Store } from "../../transaction/store";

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

export function deleteSchedule(store: Store, caller: Caller, id: number): Promise<Schedule> {
  return store.transact(async (tx) => {
    await lockAppOf(tx, caller, Schedule, id);
    return only(await removeSchedules(tx, caller, [id]));
  });
}
