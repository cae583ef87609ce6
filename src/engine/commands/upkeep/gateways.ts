import { build, type Database } from "../../../database";
import { Gateway } from "../../../entities";
import { SECOND } from "../../../rules";
import type { Store } from "../../transaction/store";

export const GATEWAY_HEARTBEAT = 5 * SECOND;

export const isOnline = (gateway: Gateway, now: number): boolean =>
  !gateway.stopped && now - gateway.heartbeatAt < 3 * GATEWAY_HEARTBEAT;

/** A name that has run before gives way to a new row, so that the id tells this process's events from any other's. */
export function registerGateway(db: Database, name: string, version: string): Promise<Gateway> {
  return db.write(async (session) => {
    const now = db.clock.now();
    await session.delete(Gateway, await session.findIds(Gateway, { name }));
    return session.save(Gateway, build(Gateway, { name, version, startedAt: now, heartbeatAt: now }));
  });
}

export function recordGatewayHeartbeat({ db, gateway }: Store, stopped = false): Promise<void> {
  return db.write((session) => session.set(Gateway, [gateway.id], { heartbeatAt: db.clock.now(), stopped }));
}
