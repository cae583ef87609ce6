import { setTimeout } from "node:timers/promises";
import type { QueryRunner } from "typeorm";
import { conflict, monotonicOf, quote, SECOND, type Clock } from "../rules";

/** Every release has written a heartbeat each 5 seconds, so this is three of them. */
const WATCH_SECONDS = 15;
/** A heartbeat that is older than this at the end of the watch is overdue by any count. */
const OVERDUE_MS = 10 * SECOND;

export interface Watch {
  clock: Clock;
  onWait?: (reason: string) => void;
}

interface Heartbeat {
  id: number;
  name: string;
  version: string;
  at: number;
}

/** It names only columns that every release has. Its lock waits out a backup's, under which no heartbeat is written. */
const READ = "SELECT id, name, version, heartbeat_at AS at FROM gateways WHERE stopped = 0 ORDER BY name FOR UPDATE";

const namesOf = (gateways: Heartbeat[]) =>
  gateways.map(({ name, version }) => `${quote(name)} (version ${version})`).join(", ");

/** A fake clock can shorten the second, but one that stands still does not hold the start up for ever. */
const nextSecond = (clock: Clock) =>
  Promise.race([setTimeout(SECOND), new Promise<void>((resolve) => clock.at(clock.now() + SECOND, resolve))]);

/**
 * Refuses to migrate under a gateway that is alive. Any that has not stopped is of an older version, since a gateway
 * migrates before its first heartbeat. A heartbeat's age proves nothing after a crash, an outage or a change of the
 * clock, so this watches whether it moves.
 */
export async function refuseOlderGateways(runner: QueryRunner, { clock, onWait }: Watch): Promise<void> {
  const read = () => runner.query(READ) as Promise<Heartbeat[]>;
  const first = await read();
  const hasMoved = ({ id, at }: Heartbeat) => !first.some((before) => before.id === id && before.at === at);
  if (first.length > 0)
    onWait?.(`Waiting up to ${WATCH_SECONDS} s before migrating, to see whether ${namesOf(first)} is alive`);
  let latest = first;
  for (let second = 0; second < WATCH_SECONDS && !latest.every(hasMoved); second++) {
    await nextSecond(monotonicOf(clock));
    latest = await read();
  }

  const refuse = (gateways: Heartbeat[], state: string, fix = "") =>
    conflict(
      "database",
      `needs a migration, but an older gateway ${state}: ${namesOf(gateways)}. ` +
        `Nothing was changed. Stop every older gateway, then start this one again.${fix}`,
    );
  const alive = latest.filter(hasMoved);
  if (alive.length > 0) throw refuse(alive, "is still using it");
  // After the clock is set back, a gateway of the first release is silent until the clock reaches its last heartbeat.
  const ahead = latest.filter(({ at }) => at > clock.now() - OVERDUE_MS);
  if (ahead.length > 0) {
    const fix = " If all are gone already, mark them as stopped: UPDATE gateways SET stopped = 1";
    throw refuse(ahead, "may still be using it, since its heartbeat is ahead of the clock", fix);
  }
}
