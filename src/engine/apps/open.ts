import type { App } from "../../entities";
import { checkName } from "../../rules/input/checks";
import { quote, Refusal } from "../../rules/input/refusal";
import { coversName, type Caller } from "../access/caller";
import { appIdsByName, lockApp } from "../access/lookup";
import type { Tx } from "../tx";
import { addApp } from "./apps";

export function checkCovered(caller: Caller, name: string): void {
  if (coversName(caller, checkName("app", name))) return;
  throw new Refusal("FORBIDDEN", `this key does not cover ${quote(name)}. Use a key that does.`, "app");
}

/** A key that covers a name may bring that app into being, whatever its role. */
export async function lockOrAddApp(tx: Tx, caller: Caller, name: string): Promise<{ app: App; added: boolean }> {
  const added = (await appIdsByName(tx, [name])).size === 0;
  return { app: await (added ? addApp(tx, caller, name, {}) : lockApp(tx, caller, name)), added };
}
