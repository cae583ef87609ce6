import { IsNull } from "typeorm";
import { build } from "../../../database";
import { ApiKey, type ApiKeyInput, type NewApiKey } from "../../../entities";
import { badInput, checkItems, checkName, checkText, distinct, formatId, LIMITS, notFound } from "../../../rules";
import { audit, createdBy, hashSecret, newSecret, type Caller } from "../../access";
import type { Store } from "../../transaction/store";

export function createApiKey(store: Store, caller: Caller, input: ApiKeyInput): Promise<NewApiKey> {
  const { name, role, expiresAt = null } = input;
  if (checkText("name", name, LIMITS.nameLength).trim() === "")
    throw badInput("name", "is empty. Say who or what uses the key.");
  const apps = input.apps ? distinct(checkItems("apps", input.apps).map((app) => checkName("apps", app))) : null;
  if (role === "ADMIN" && apps)
    throw badInput("apps", "an ADMIN key covers every app. Leave apps out, or choose OPERATOR.");
  if (apps?.length === 0)
    throw badInput("apps", "is empty, so the key could do nothing. Name an app, or leave it out for all.");
  return store.transact(async (tx) => {
    if (expiresAt !== null && expiresAt <= tx.now) throw badInput("expiresAt", "is in the past. Give a later time.");
    const secret = newSecret();
    const apiKey = build(ApiKey, {
      name,
      role,
      apps,
      expiresAt,
      secretHash: hashSecret(secret),
      ...createdBy(tx, caller),
    });
    await tx.save(ApiKey, apiKey);
    await audit(tx, caller, "createApiKey", apiKey, { name, role, apps });
    return { apiKey, secret };
  });
}

export function revokeApiKey(store: Store, caller: Caller, id: number): Promise<ApiKey> {
  return store.transact(async (tx) => {
    const [key] = await tx.lock(ApiKey, [id]);
    if (!key) throw notFound("id", `there is no key ${formatId("key", id)}.`);
    if (key.revokedAt !== null) return key;
    await tx.change(key, { revokedAt: tx.now });
    await audit(tx, caller, "revokeApiKey", key, { name: key.name });
    tx.forgetCachedKeys();
    return key;
  });
}

/** Makes the secret an admin key, unless it is a key already. A revoked one stays revoked. */
export function installAdminKey(store: Store, secret: string): Promise<ApiKey> {
  return store.transact(async (tx) => {
    const secretHash = hashSecret(secret);
    const key = build(ApiKey, { name: "admin", role: "ADMIN", secretHash, ...createdBy(tx, null) });
    return (await tx.findOne(ApiKey, { secretHash })) ?? tx.save(ApiKey, key);
  });
}

export async function hasAdminKey({ reader, clock }: Store): Promise<boolean> {
  const keys = await reader.find(ApiKey, { where: { role: "ADMIN", revokedAt: IsNull() } });
  return keys.some((key) => (key.expiresAt ?? Infinity) > clock.now());
}
