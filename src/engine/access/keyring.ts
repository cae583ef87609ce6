import { LRUCache } from "lru-cache";
import { appIdsByName, type Database } from "../../database";
import { ApiKey } from "../../entities";
import { byId, distinct, idsOf, monotonicOf, pluck, Refusal, SECOND } from "../../rules";
import type { Grant } from "./caller";
import { hashSecret } from "./secrets";

/** How long another gateway's revocation can go unnoticed. */
export const KEY_RECHECK = 2 * SECOND;

interface Watch {
  grant: Grant;
  onEnd(refusal: Refusal): void;
}

const refuse = (reason: string) => new Refusal("UNAUTHENTICATED", reason, "authorization");

function refusalFor(key: Pick<ApiKey, "expiresAt"> & { revokedAt?: number | null }, now: number): Refusal | null {
  if (key.revokedAt != null) return refuse("this key has been revoked. Ask an admin for a new one.");
  return key.expiresAt !== null && key.expiresAt <= now
    ? refuse("this key has expired. Ask an admin for a new one.")
    : null;
}

/** Turns secrets into grants, and ends what is open under a key that stops working. */
export class Keyring {
  private readonly recent = new LRUCache<string, { grant: Grant; until: number }>({ max: 10_000 });
  private readonly watches = new Set<Watch>();
  private generation = 0;

  constructor(private readonly db: Database) {}

  forget(): void {
    this.generation++;
    this.recent.clear();
  }

  async authenticate(authorization: string | undefined): Promise<Grant> {
    const [, secret] = /^\s*bearer\s+(\S+)\s*$/i.exec(authorization ?? "") ?? [];
    if (!secret) throw refuse('this needs an API key. Send it as "Bearer KEY".');
    const { clock } = this.db;
    const [now, askedAt] = [clock.now(), monotonicOf(clock).now()];
    const cached = this.recent.get(secret);
    if (cached && askedAt < cached.until && !refusalFor(cached.grant, now)) return cached.grant;

    const { generation } = this;
    const key = await this.db.reader.findOne(ApiKey, { secretHash: hashSecret(secret) });
    if (!key)
      throw refuse("this key is not known here. Check that it was copied whole, and is for this gateway's database.");
    const refusal = refusalFor(key, now);
    if (refusal) throw refusal;
    const grant = grantOf(key, await appIdsByName(this.db.reader, key.apps ?? []));
    // A key that names a missing app is read afresh, so that it covers the app from the moment of its creation.
    if (grant.apps?.length === grant.appIds?.length && generation === this.generation) {
      this.recent.set(secret, { grant, until: askedAt + KEY_RECHECK });
    }
    return grant;
  }

  /** Keeps a grant up to date, and calls back if its key stops working. Returns the way to stop watching. */
  watch(grant: Grant, onEnd: Watch["onEnd"]): () => void {
    const watch = { grant, onEnd };
    this.watches.add(watch);
    return () => this.watches.delete(watch);
  }

  async recheck(): Promise<void> {
    const watches = [...this.watches];
    const keys = await this.refresh(distinct(pluck(watches, "grant")));
    for (const watch of watches) {
      const refusal = refusalFor(keys.get(watch.grant.id) ?? watch.grant, this.db.clock.now());
      if (refusal && this.watches.delete(watch)) watch.onEnd(refusal);
    }
  }

  async refresh(grants: Grant[]): Promise<Map<number, ApiKey>> {
    const { reader } = this.db;
    const keys = byId(await reader.byIds(ApiKey, idsOf(grants)));
    const appIds = await appIdsByName(reader, distinct([...keys.values()].flatMap((key) => key.apps)));
    for (const grant of grants) {
      const key = keys.get(grant.id);
      if (key) Object.assign(grant, grantOf(key, appIds));
    }
    return keys;
  }
}

function grantOf({ id, name, role, apps, expiresAt }: ApiKey, appIds: Map<string, number>): Grant {
  return { id, name, role, apps, appIds: apps && distinct(apps.map((app) => appIds.get(app))), expiresAt };
}
