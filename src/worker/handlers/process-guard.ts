import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Reads lists of session leaders. When its input ends, it kills every process group in the last list's sessions. */
const SCRIPT = `trap '' HUP INT TERM
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit
for leader in $leaders; do kill -s KILL -- "-$leader"; done
for file in /proc/[0-9]*/stat; do
  read -r line <"$file" || continue
  set -- \${line##*) }
  case " $leaders " in *" $4 "*) kill -s KILL -- "-$3" ;; esac
done`;

let input: Socket | undefined;

function start(): Socket | undefined {
  const guard = spawn("/bin/sh", ["-c", SCRIPT, "tickgate-guard"], {
    detached: true,
    cwd: "/",
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  const forget = () => (input = undefined);
  guard.on("error", forget).on("exit", forget).unref();
  return (guard.stdin as Socket | undefined)?.on("error", () => {}).unref();
}

/**
 * Names the sessions that must end with this process. A process that gets SIGKILL can do nothing more, but the system
 * closes its files, and one small shell waits for that.
 */
export function guardSessions(leaders: Iterable<number>): void {
  (input ??= start())?.write(`${[...leaders].join(" ")}\n`);
}
