import { setTimeout as sleep } from "node:timers/promises";
import { jumpClock } from "./clock-jump.mjs";
import { randomFor } from "./random.mjs";
import { crashDatabase, lockDatabase, switchOver } from "./server-faults.mjs";

const AT_ONCE = 3;
const SKEWS_MS = [-3_600_000, -60_000, 60_000, 3_600_000];

async function killAndStart(member, random) {
  await member.kill();
  await sleep(random.between(0, 500));
  await member.start();
  return true;
}

/** The longest freezes outlast a lease, and the time that MySQL leaves an idle session its locks. */
async function freeze(member, random) {
  member.signal("SIGSTOP");
  await sleep(random.between(500, 6000));
  member.signal("SIGCONT");
  return true;
}

async function skew(gateway, random) {
  gateway.skewMs = random.pick(SKEWS_MS.filter((skewMs) => skewMs !== gateway.skewMs));
  const askedAt = Date.now();
  const { now } = await gateway.ask({ skewMs: gateway.skewMs });
  return askedAt <= now - gateway.skewMs && now - gateway.skewMs <= Date.now();
}

const cut = (cutter, random) => cutter.cut(random.between(3, 12));

/**
 * `strike` resolves once the fault is over, to whether it took effect. With SQLite the gateway is the database, and
 * its clock the database's, so the kinds that need a server do not apply. One that is `alone` overlaps with no other.
 */
const KINDS = {
  "gateway-kill": { weight: 3, targets: (cluster) => cluster.gateways, strike: killAndStart },
  "gateway-freeze": { weight: 2, targets: (cluster) => cluster.gateways, strike: freeze },
  "worker-kill": { weight: 3, targets: (cluster) => cluster.workers, strike: killAndStart },
  "worker-freeze": { weight: 2, targets: (cluster) => cluster.workers, strike: freeze },
  "reply-cut": { weight: 4, targets: (cluster) => [cluster.replies], strike: cut },
  "commit-cut": { weight: 4, needsServer: true, targets: (cluster) => [cluster.commits], strike: cut },
  "database-kill": { weight: 1, needsServer: true, targets: (cluster) => [cluster], strike: crashDatabase },
  "clock-skew": { weight: 1, needsServer: true, targets: (cluster) => cluster.gateways, strike: skew },
  "read-lock": { weight: 1, needsServer: true, targets: (cluster) => [cluster], strike: lockDatabase },
  switchover: { weight: 1, needsServer: true, targets: (cluster) => [cluster], strike: switchOver },
  "clock-jump": { weight: 1, alone: true, targets: (cluster) => [cluster], strike: jumpClock },
};

export const kindsFor = (engine) => Object.keys(KINDS).filter((kind) => engine === "mysql" || !KINDS[kind].needsServer);

/** Every kind once, as far as the count allows, and the rest by weight. */
function planKinds(random, count, kinds) {
  const weighted = kinds.flatMap((kind) => Array(KINDS[kind].weight).fill(kind));
  const first = random.shuffle(kinds);
  return random.shuffle(Array.from({ length: count }, (_, at) => first[at] ?? random.pick(weighted)));
}

/**
 * Faults overlap, but never on one target. `before` is awaited ahead of each, to keep the load in step with them.
 * Resolves when all are over.
 */
export async function injectFaults(cluster, seed, { faults: count, kinds }, before) {
  const faults = [];
  const open = new Map();
  for (const [at, kind] of planKinds(randomFor(seed, "faults"), count, kinds).entries()) {
    const random = randomFor(seed, `fault ${at}`);
    const target = random.pick(KINDS[kind].targets(cluster));
    await (KINDS[kind].alone ? Promise.all(open.values()) : open.get(target));
    if (open.size >= AT_ONCE) await Promise.race(open.values());
    await before(at);
    await sleep(random.between(100, 700));
    const fault = { kind, target: target.name, from: Date.now() };
    faults.push(fault);
    const over = KINDS[kind].strike(target, random, fault).then((struck) => {
      Object.assign(fault, { struck, to: Date.now() });
      open.delete(target);
    });
    open.set(target, over);
    if (KINDS[kind].alone) await over;
  }
  await Promise.all(open.values());
  return faults;
}
