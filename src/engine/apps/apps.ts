import { appIdsByName } from "../../database/queries/definitions";
import { build } from "../../database/session";
import { App } from "../../entities";
import { checkName } from "../../rules/input/checks";
import { quote, Refusal } from "../../rules/input/refusal";
import { APP_SETTINGS } from "../../rules/settings/app";
import { applySettings, type InputOf } from "../../rules/settings/setting";
import { audit } from "../access/audit";
import { coversName, createdBy, updatedBy, type Caller } from "../access/caller";
import { lockApp } from "../access/lookup";
import type { Tx } from "../transaction/tx";

export type AppSettings = InputOf<typeof APP_SETTINGS>;

export function applyAppSettings(app: App, input: AppSettings): App {
  applySettings(APP_SETTINGS, app, input);
  return app;
}

export async function addApp(tx: Tx, caller: Caller, name: string, input: AppSettings): Promise<App> {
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
