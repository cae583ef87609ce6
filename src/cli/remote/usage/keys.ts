import { type Command, Option } from "commander";
import { Role } from "../../../rules/states/enums";
import type { KeyFlags } from "../keys";
import type { Flags } from "../../api/session";
import { command, withCommonOptions, duration, listOf, oneOf, withExamples } from "./options";

const keys = () => import("../keys.js");

export function keysCommand(): Command {
  const list = command("list", "list the keys, revoked ones too (the default)").action(async (flags: Flags) =>
    (await keys()).listKeys(flags),
  );
  const create = command("create", "make a key, and print its secret this once")
    .argument("<name>", "who or what will use it")
    .requiredOption("--role <role>", "viewer, worker, operator or admin", oneOf(Role))
    .option("--app <names>", "limit it to these apps", listOf(String))
    .option("--expires-at <time>", "when it stops working")
    .addOption(new Option("--expires-in <duration>", "how long it works").argParser(duration).conflicts("expiresAt"))
    .action(async (name: string, flags: KeyFlags) => (await keys()).createKey(name, flags));
  const revoke = command("revoke", "stop a key for good")
    .argument("<key>", "its id or name")
    .action(async (key: string, flags: Flags) => (await keys()).revokeKey(key, flags));
  const parent = command("keys", "list, create and revoke API keys");
  return withExamples(parent, "keys", "keys create dashboard --role viewer")
    .addCommand(withCommonOptions(list, "keys list"), { isDefault: true })
    .addCommand(withCommonOptions(create, "keys create mailer --role worker --app shop --expires-in 90d"))
    .addCommand(withCommonOptions(revoke, "keys revoke old-laptop"));
}
