import { existsSync, readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { isLoopback } from "../../rules/input/hosts";

const LOCAL_URL = "http://127.0.0.1:4000";
const LOCAL_KEY_FILE = ".tickgate/admin.key";

export interface AccessFlags {
  url?: string;
  key?: string;
}

export interface Access {
  url: string[];
  key: string;
}

/** Gives a command the flags that `accessFrom` reads. */
export function withAccess(command: Command): Command {
  return command
    .addOption(
      new Option("--url <urls>", `the gateway, or several with commas (default: ${LOCAL_URL})`).env("TICKGATE_URL"),
    )
    .addOption(new Option("--key <key>", `an API key (default: the one in ${LOCAL_KEY_FILE})`).env("TICKGATE_KEY"));
}

/** Where `tickgate serve` listens when it has this environment. */
function localUrl(): string {
  const port = process.env.TICKGATE_PORT?.trim() ?? "";
  return /^[1-9]\d*$/.test(port) ? LOCAL_URL.replace(/\d+$/, port) : LOCAL_URL;
}

/** The admin key of a gateway that was started in this folder. It never leaves this machine. */
function localKey(urls: string[]): string {
  const remote = urls.find((url) => !isLoopback(new URL(url)));
  if (remote !== undefined) throw new Error(`${remote} needs a key. Set TICKGATE_KEY, or pass --key.`);
  const file = process.env.TICKGATE_ADMIN_KEY_FILE?.trim() || LOCAL_KEY_FILE;
  const key = process.env.TICKGATE_ADMIN_KEY?.trim() || (existsSync(file) && readFileSync(file, "utf8").trim());
  if (!key) throw new Error(`No key: ${file} is not here. Set TICKGATE_KEY, or run this in the gateway's folder.`);
  return key;
}

/** A variable that is set but empty counts as not set. */
export function accessFrom(flags: AccessFlags): Access {
  const url = (flags.url?.trim() || localUrl()).split(/[\s,]+/).filter(Boolean);
  const malformed = url.find((address) => !/^https?:/i.test(address) || !URL.canParse(address));
  if (malformed !== undefined)
    throw new Error(`url: ${JSON.stringify(malformed)} is not an HTTP address. Give one like ${LOCAL_URL}.`);
  return { url, key: flags.key?.trim() || localKey(url) };
}
