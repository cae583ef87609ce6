import type { ApiKey } from "../../entities";
import type { Role } from "../../rules";

/** What a key allows. One that a socket or a stream holds is kept up to date in place. */
export interface Grant extends Pick<ApiKey, "id" | "name" | "role" | "apps" | "expiresAt"> {
  /** The ids of those of `apps` that exist. */
  appIds: number[] | null;
}

/** Where a request comes from, whether or not it has a key. */
export interface Origin {
  key: Grant | null;
  ip: string | null;
  traceId: string | null;
}

export interface Caller extends Origin {
  key: Grant;
}

const RANK: Record<Role, number> = { VIEWER: 0, WORKER: 1, OPERATOR: 2, ADMIN: 3 };

export const hasRole = ({ key }: Caller, least: Role): boolean => RANK[key.role] >= RANK[least];
export const covers = ({ key }: Caller, appId: number): boolean => key.appIds?.includes(appId) ?? true;
export const coversName = ({ key }: Caller, app: string): boolean => key.apps?.includes(app) ?? true;

/** With no origin, the gateway itself is acting. */
export function createdBy({ now }: { now: number }, origin: Origin | null) {
  return {
    createdAt: now,
    createdBy: origin?.key?.name ?? null,
    createdKeyId: origin?.key?.id ?? null,
    createdIp: origin?.ip ?? null,
  };
}

export function updatedBy({ now }: { now: number }, { key, ip }: Caller) {
  return { updatedAt: now, updatedBy: key.name, updatedKeyId: key.id, updatedIp: ip };
}
