import { quote } from "../../rules/input/refusal";
import { isoTime } from "../../rules/values/text";
import { remark } from "../text/terminal";
import { printList } from "./list";
import { type Columns, printResult } from "./output";
import { type Flags, pageOf, Session } from "../api/session";
import { readTime, showTime } from "./times";

export interface KeyFlags extends Omit<Flags, "app"> {
  role: string;
  app?: string[];
  expiresAt?: string;
  expiresIn?: number;
}

interface Key {
  id: string;
  name: string;
  role: string;
  apps: string[] | null;
  created: { at: string };
  expiresAt: string | null;
  revokedAt: string | null;
}

const KEY = "id name role apps created { at by } expiresAt revokedAt";
const KEYS = `query ($first: Int, $after: String) { apiKeys(first: $first, after: $after) ${pageOf(KEY)} }`;

const COLUMNS: Columns<Key> = {
  ID: (key) => key.id,
  NAME: (key) => key.name,
  ROLE: (key) => key.role,
  APPS: (key) => key.apps?.join(",") ?? "*",
  CREATED: (key) => showTime(key.created.at),
  EXPIRES: (key) => showTime(key.expiresAt),
  REVOKED: (key) => showTime(key.revokedAt),
};

export const listKeys = async (flags: Flags): Promise<void> =>
  printList("keys", COLUMNS, new Session(flags).pages<Key>(KEYS), flags);

export async function createKey(name: string, flags: KeyFlags): Promise<void> {
  const { role, app: apps, expiresAt: at, expiresIn } = flags;
  const lasting = expiresIn === undefined ? undefined : isoTime(Date.now() + expiresIn);
  const expiresAt = at === undefined ? lasting : readTime("--expires-at", at);
  const created = await new Session(flags).mutate<{ secret: string; apiKey: Key }>(
    `mutation ($input: ApiKeyInput!) { createApiKey(input: $input) { secret apiKey { ${KEY} } } }`,
    { input: { name, role, apps, expiresAt } },
  );
  if (!flags.json) remark(`Created ${created.apiKey.id}. This is the only time that its secret is shown.`);
  printResult(flags, created, created.secret);
}

async function idOf(session: Session, text: string): Promise<string> {
  if (/^key_\d+$/.test(text)) return text;
  const named = (await session.all<Key>(KEYS)).filter((key) => key.name === text && key.revokedAt === null);
  if (named.length === 1) return named[0]!.id;
  // The text is not repeated, as it may be a secret that was given by mistake.
  if (named.length === 0) throw new Error("No key in use has that name. `tickgate keys list` has the names and ids.");
  throw new Error(`${quote(text)} names ${named.map((key) => key.id).join(" and ")}. Give one id.`);
}

export async function revokeKey(text: string, flags: Flags): Promise<void> {
  const session = new Session(flags);
  const id = await idOf(session, text);
  const key = await session.mutate<Key>(`mutation ($id: ID!) { revokeApiKey(id: $id) { ${KEY} } }`, { id });
  printResult(flags, key, `Revoked ${key.id} (${key.name}).`);
}
