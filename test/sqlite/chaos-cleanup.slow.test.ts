import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startChaos } from "../support/chaos";
import { afterTest } from "../support/cleanup";

function liveProcesses() {
  const statOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ");
    } catch {
      return ["Z"];
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [pid, ...statOf(pid)])
    .filter(([, state]) => state !== "Z")
    .map(([pid, , parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** Nothing tells a process that its grandchildren have come or gone, so this looks again and again. */
async function eventually<T>(look: () => T): Promise<NonNullable<T>> {
  for (let looks = 0; looks < 2000; looks++, await sleep(50)) {
    const seen = look();
    if (seen) return seen;
  }
  throw new Error(`This never held: ${look}`);
}

async function startLongRun(limitSeconds: number) {
  const folder = mkdtempSync(path.join(tmpdir(), "tickgate-"));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  const program = startChaos(`--engine sqlite --limit-seconds ${limitSeconds}`, { env: { TMPDIR: folder } });
  const leader = await eventually(() => liveProcesses().find(({ parent }) => parent === program.child.pid));
  const members = () => liveProcesses().filter(({ group }) => group === leader.pid).length;
  return { program, folder, members };
}

(process.platform === "linux" ? describe : describe.skip)("the chaos harness", () => {
  it.each(["SIGINT", "SIGKILL"] as const)("leaves no process or folder behind after %s", async (signal) => {
    const { program, folder, members } = await startLongRun(600);
    await eventually(() => members() > 2);

    expect((await program.kill(signal)).code).not.toBe(0);

    await eventually(() => members() === 0);
    expect(readdirSync(folder)).toEqual([]);
  });

  it("gives a seed up at its time limit, and cleans up", async () => {
    const { program, folder, members } = await startLongRun(2);

    expect((await program.exited).code).toBe(2);

    expect(program.stderr).toContain("Seed 1 did not end within 2 s.");
    await eventually(() => members() === 0);
    expect(readdirSync(folder)).toEqual([]);
  });
});
