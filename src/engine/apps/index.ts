import { appIdsByName, build } from "../../database";
import { App, type AppInput } from "../../entities";
import { APP_SETTINGS, applySettings, checkName, quote, Refusal } from "../../rules";
import { audit, coversName, createdBy, lockApp, updatedBy, type Caller } from "../access";
import type { Tx } from "../transaction/tx";

export function applyAppSettings(app: App, input: AppInput): App {
  applySettings(APP_SETTINGS, app, input);
  return app;
}

export async function addApp(tx: Tx, caller: Caller, name: string, input: AppInput): Promise<App> {
  const app = build(App, { name: checkName("name", name), ...createdBy(tx, caller), ...updatedBy(tx, caller) });
  await tx.save(App, applyAppSettings(app, input));
  tx.changed(app, "CREATED");
  await audit(tx, caller, "createApp", app, { name, ...input });
  return app;
}

export function checkCovered(caller: Caller, name: string): void {
  if (coversName(caller, checkName("app", name))) return;
  throw new Refusal("FORBIDDEN", `this key does not cover ${quote(name)}. Use a key that does.`, "app");
}

/** A key that covers a name may bring that app into being, whatever its role. */
export async function lockOrAddApp(tx: Tx, caller: Caller, name: string): Promise<{ app: App; added: boolean }> {
  const added = (await appIdsByName(tx, [name])).size === 0;
  return { app: await (added ? addApp(tx, caller, name, {}) : lockApp(tx, caller, name)), added };
}
