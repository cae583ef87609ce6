import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { newSecret } from "../engine/access/secrets";
import { hasAdminKey, installAdminKey } from "../engine/commands/definitions/keys";
import type { Store } from "../engine/transaction/store";
import { badInput } from "../rules/input/refusal";
import type { Settings } from "./settings";
import path from "node:path";

interface AdminKey {
  /** Null if the database has admin keys, and this gateway was given none. */
  secret: string | null;
  /** Null unless the secret is in a file. */
  file: string | null;
  revoked: boolean;
}

/** Gateways that start together in one folder all end up with the first one's key: a link appears whole, or fails. */
function generateInto(file: string): void {
  const secret = newSecret();
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${secret}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}

function readKeyFile(file: string): string {
  const secret = readFileSync(file, "utf8").trim();
  if (!/^[!-~]+$/.test(secret))
    throw badInput("adminKeyFile", `${file} must hold one key, as UTF-8 text, and nothing else.`);
  return secret;
}

export async function provideAdminKey(store: Store, settings: Settings): Promise<AdminKey> {
  const file = settings.adminKey === undefined ? path.resolve(settings.adminKeyFile) : null;
  if (file !== null && !existsSync(file)) {
    if (await hasAdminKey(store)) return { secret: null, file: null, revoked: false };
    generateInto(file);
  }
  const secret = settings.adminKey ?? readKeyFile(file ?? "");
  return { secret, file, revoked: (await installAdminKey(store, secret)).revokedAt !== null };
}
