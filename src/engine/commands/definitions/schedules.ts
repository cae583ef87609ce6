import { Schedule, type ScheduleInput } from "../../../entities";
import { only } from "../../../rules";
import { lockApp, lockAppOf, type Caller } from "../../access";
import { checkNameIsFree } from "../../definitions";
import { removeSchedules, saveSchedules } from "../../schedules";
import type { Store } from "../../transaction/store";

export function createSchedule(
  store: Store,
  caller: Caller,
  appName: string,
  name: string,
  input: ScheduleInput,
): Promise<Schedule> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    await checkNameIsFree(tx, Schedule, name, { appId: app.id, tombstone: 0 });
    return only(await saveSchedules(tx, caller, app, [{ id: null, name, input }]));
  });
}

export function updateSchedule(
  store: Store,
  caller: Caller,
  id: number,
  input: ScheduleInput,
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
