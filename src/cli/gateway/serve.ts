import { setFlagsFromString } from "node:v8";
import { Command, Option } from "commander";
import type { Gateway, GatewayOptions } from "../../server/gateway";
import { SETTINGS } from "../../server/settings";

const spell = (setting: string, separator: string) =>
  setting.replace(/[A-Z]/g, (letter) => separator + letter.toLowerCase());

/** The flag and the variable of one setting. */
export function optionFor(setting: keyof typeof SETTINGS.shape): Option {
  const schema = SETTINGS.shape[setting];
  const fallback = schema.safeParse(undefined).data ?? "";
  const note = String(fallback) && ` (default: ${String(fallback)})`;
  // A switch takes a value too, or its variable would turn it on by being set to "false".
  const option =
    typeof fallback === "boolean"
      ? new Option(`--${spell(setting, "-")} [boolean]`, `${schema.description}${note}`).preset("true")
      : new Option(`--${spell(setting, "-")} <value>`, `${schema.description}${note}`);
  return option.env(`TICKGATE_${spell(setting, "_").toUpperCase()}`);
}

/** A variable that is set but empty counts as not set. The settings' schema turns the rest from text into their types. */
export function givenSettings(flags: Record<string, string>): GatewayOptions {
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value.trim() !== ""));
}

function whereTheKeyIs({ adminKey, adminKeyFile, adminKeyRevoked }: Gateway): string {
  if (adminKeyRevoked)
    return `the one ${adminKeyFile ? `in ${adminKeyFile}` : "given"} is revoked (start with a new TICKGATE_ADMIN_KEY to add another)`;
  if (adminKeyFile !== null) return `in ${adminKeyFile}`;
  return adminKey === null
    ? "one that this database has already (set TICKGATE_ADMIN_KEY to add another)"
    : "as given in TICKGATE_ADMIN_KEY or --admin-key";
}

async function serve(flags: Record<string, string>): Promise<void> {
  // A log on a full disk, or a pipe that has closed, is no reason to stop serving.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  // A start may wait long for another gateway's migration, and is safe to abandon at any point.
  let stop: () => void = () => process.exit(0);
  process.on("SIGTERM", () => stop()).on("SIGINT", () => stop());
  // Left alone, V8 lets garbage grow to four times the live heap before it collects.
  setFlagsFromString("--heap-growing-percent=50");
  // In any other mode, graphql-js looks for a second copy of itself at every check of a type.
  process.env.NODE_ENV ??= "production";
  const { createGateway } = await import("../../server/gateway.js");
  const gateway = await createGateway(givenSettings(flags));
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  console.log(`Tickgate is serving ${gateway.url}
Console:   ${new URL("/", gateway.url).href}
Database:  ${gateway.database}
Admin key: ${whereTheKeyIs(gateway)}`);
  await stopped;
  await gateway.close();
}

export function serveCommand(): Command {
  const command = new Command("serve").description("run a gateway").action(serve);
  for (const setting of SETTINGS.keyof().options) command.addOption(optionFor(setting));
  return command;
}
