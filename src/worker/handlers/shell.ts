import type { SpawnOptions } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import type { Handler } from "../runtime/context";
import { TaskFailure } from "../runtime/task-failure";
import { type Account, otherAccount } from "./account";
import { logLines } from "./log-lines";
import { type Program, spawnOnPipes } from "./pipes";
import { OWN_GROUP, superviseGroup } from "./process-group";
import { inheritedVariables, taskVariables } from "./shell-environment";
import { taskDocument } from "./task-data";

export interface ShellSettings {
  command: string;
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
  interpreter?: string;
  user?: string;
  killAfterSeconds?: number;
}

function programOf({ command, interpreter }: ShellSettings, account: Account | null, options: SpawnOptions): Program {
  const owner = account ? { uid: account.uid, gid: account.gid } : undefined;
  const [launcher, ...args] = account?.launcher ?? [];
  if (launcher) return { file: launcher, args: [...args, interpreter ?? "/bin/sh", "-c", command], options, owner };
  return { file: command, args: [], options: { ...options, ...owner, shell: interpreter ?? true }, owner };
}

/** Runs a command. `folder` is where a relative `cwd` starts. */
export function shellHandler(settings: ShellSettings, folder: string): Handler {
  const { killAfterSeconds = 5 } = settings;
  const account = settings.user === undefined ? null : otherAccount(settings.user);
  const wanted = path.resolve(
    folder,
    (settings.cwd ?? ".").replace(/^~(?=\/|$)/, () => account?.home ?? homedir()),
  );
  const env = { ...inheritedVariables(account), ...settings.env };

  return async (task) => {
    const exists = existsSync(wanted);
    // Node would blame the shell for a folder that is missing. A user such as nobody has no home, and cron runs it.
    if (!exists && settings.cwd !== "~")
      throw new TaskFailure(`The folder ${wanted} does not exist.`, { code: "ENOENT" });
    const options = { ...OWN_GROUP, cwd: exists ? wanted : "/", env: { ...env, ...taskVariables(task) } };
    const piped = await spawnOnPipes(programOf(settings, account, options));
    const [stdout, stderr] = [logLines(piped.stdout, task.log.info), logLines(piped.stderr, task.log.warn)];
    const ended = superviseGroup(piped.child, task.signal, killAfterSeconds * 1000, [piped.stdout, piped.stderr]);
    task.pid(piped.child.pid);
    // Most commands never read it.
    piped.stdin.on("error", () => {}).end(settings.stdin ?? `${taskDocument(task)}\n`);

    const { code, signal } = await ended.finally(() => piped.stdin.destroy());
    if (code === 0) return { lastLine: stdout.last };
    const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    const ending = stderr.last === null ? "." : `: ${stderr.last}`;
    throw new TaskFailure(`The command ${how}${ending}`, { code: signal ?? `EXIT_${code}` });
  };
}
