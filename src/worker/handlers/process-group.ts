import { type ChildProcess, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { guardSessions } from "./process-guard";

const POLL_MS = 50;

/** On POSIX, a detached child leads a session and a process group. Windows has neither, and opens a console instead. */
export const OWN_GROUP = { detached: process.platform !== "win32", windowsHide: true };

/** Returns whether the group had a process to hear it. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  if (!OWN_GROUP.detached) return spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]).status === 0;
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

function orElse<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

/** A program such as `timeout` starts a group of its own. Where there is a /proc, those in the session are found too. */
function groupsOf(leader: number): number[] {
  const groups = new Set([leader]);
  for (const pid of orElse(() => readdirSync("/proc"), []).filter((name) => /^\d+$/.test(name))) {
    const stat = orElse(() => readFileSync(`/proc/${pid}/stat`, "latin1"), "");
    const [, , group, session] = stat.slice(stat.lastIndexOf(") ") + 2).split(" ");
    if (Number(session) === leader) groups.add(Number(group));
  }
  return [...groups];
}

async function endSession(leader: number, killAfterMs: number): Promise<void> {
  const deadline = performance.now() + killAfterMs;
  let alive = groupsOf(leader).filter((group) => signalGroup(group, "SIGTERM"));
  while (alive.length > 0 && performance.now() < deadline) {
    await sleep(POLL_MS);
    alive = alive.filter((group) => signalGroup(group, 0));
  }
  if (alive.length > 0) for (const group of groupsOf(leader)) signalGroup(group, "SIGKILL");
}

const leaders = new Set<number>();

function killAll(): void {
  for (const pid of leaders) signalGroup(pid, "SIGKILL");
}

function leadersChanged(): void {
  process.off("exit", killAll);
  if (leaders.size > 0) process.on("exit", killAll);
  if (OWN_GROUP.detached) guardSessions(leaders);
}

export interface Ending {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** Waits for a child and the end of its `outputs`. An abort, or this process's end, ends all that the child started. */
export async function superviseGroup(
  child: ChildProcess,
  abort: AbortSignal,
  killAfterMs: number,
  outputs: Readable[] = [],
): Promise<Ending> {
  const closed = new Promise<Ending>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal }));
  });
  const { pid } = child;
  if (pid === undefined) return closed;
  const read = outputs.map((output) => new Promise((resolve) => output.on("error", () => {}).on("close", resolve)));

  let ending: Promise<void> | undefined;
  const end = () => {
    // A process that has left the session may hold the pipes for ever.
    ending = endSession(pid, killAfterMs).then(() => outputs.forEach((output) => output.destroy()));
  };
  leaders.add(pid);
  leadersChanged();
  if (abort.aborted) end();
  else abort.addEventListener("abort", end);
  try {
    const [how] = await Promise.all([closed, ...read]);
    return how;
  } finally {
    abort.removeEventListener("abort", end);
    await ending;
    leaders.delete(pid);
    leadersChanged();
  }
}
