import { Job } from "../../../entities";
import { checkName } from "../../../rules/input/checks";
import { conflict, quote } from "../../../rules/input/refusal";
import { only } from "../../../rules/values/lists";
import type { Caller } from "../../access/caller";
import { lockApp, lockAppOf } from "../../access/lookup";
import { addJobs, editJobs, removeJobs } from "../../jobs/define";
import type { JobSettings } from "../../jobs/settings";
import type { Store } from "../../transaction/store";
import { closeOutJob } from "../jobs/close-out";

export function createJob(
  store: Store,
  caller: Caller,
  appName: string,
  name: string,
  input: JobSettings,
): Promise<Job> {
  return store.transact(async (tx) => {
    const app = await lockApp(tx, caller, appName);
    if (await tx.findOne(Job, { appId: app.id, name: checkName("name", name), tombstone: 0 })) {
      throw conflict("name", `the app has a job ${quote(name)} already. Choose another name, or update that one.`);
    }
    return only(await addJobs(tx, caller, app, [{ name, input }]));
  });
}

export function updateJob(
  store: Store,
  caller: Caller,
  id: number,
  input: JobSettings,
  ifRevision?: number | null,
): Promise<Job> {
  return store.transact(async (tx) => {
    const [app, job] = await lockAppOf(tx, caller, Job, id);
    return only(await editJobs(tx, caller, app, [{ job, input, ifRevision }]));
  });
}

export async function deleteJob(store: Store, caller: Caller, id: number): Promise<Job> {
  const job = await store.transact(async (tx) => {
    const [, found] = await lockAppOf(tx, caller, Job, id);
    return only(await removeJobs(tx, caller, [found]));
  });
  while (await closeOutJob(store, id));
  return job;
}
