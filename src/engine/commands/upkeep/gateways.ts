import type { Database } from "../../../database/database";
import { build } from "../../../database/session";
import { Gateway } from "../../../entities";
import { SECOND } from "../../../rules/time/durations";
import type { Store } from "../../transaction/store";
import type { GatewayIdentity } from "../../transaction/tx";

export const GATEWAY_HEARTBEAT = 5 * SECOND;

export const isOnline = (gateway: Gateway, now: number): boolean =>
  !gateway.stopped && now - gateway.heartbeatAt < 3 * GATEWAY_HEARTBEAT;

/** A name that has run before gives way to a new row, so that the id tells this process's events from any other's. */
export function registerGateway(db: Database, name: string, version: string): Promise<GatewayIdentity> {
  return db.write(async (session) => {
    const now = db.clock.now();
    await session.delete(Gateway, await session.findIds(Gateway, { name }));
    const { id } = await session.save(Gateway, build(Gateway, { name, version, startedAt: now, heartbeatAt: now }));
    return { id, name };
  });
}

export function recordGatewayHeartbeat({ db, gateway }: Store, stopped = false): Promise<void> {
  return db.write((session) => session.set(Gateway, [gateway.id], { heartbeatAt: db.clock.now(), stopped }));
}
