import { execFileSync, spawnSync } from "node:child_process";

export interface Account {
  name: string;
  uid: number;
  gid: number;
  home: string;
  /** A program and its arguments that run a command as this user, in all of its groups. Node gives only the main one. */
  launcher?: string[];
}

function launcherFor(name: string, uid: number, gid: number): string[] | undefined {
  const output = (file: string, ...args: string[]) => spawnSync(file, args, { encoding: "utf8" }).stdout?.trim() ?? "";
  const groups = output("id", "-G", "--", name).split(" ");
  if (groups.length === 1) return undefined;
  // In full, since a command's own PATH must not choose what root runs.
  const setpriv = output("/bin/sh", "-c", "command -v setpriv");
  const args = [`--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups.join()}`, "--"];
  // The setpriv of BusyBox has none of these options.
  return setpriv && spawnSync(setpriv, [...args, "true"]).status === 0 ? [setpriv, ...args] : undefined;
}

/** Another user's account, or null if the name is this process's own. */
export function otherAccount(name: string): Account | null {
  let entry: string;
  try {
    entry = execFileSync("getent", ["passwd", "--", name], { encoding: "utf8" });
  } catch {
    throw new Error(`getent knows no user "${name}" on this machine. Check the name.`);
  }
  const [, , uidText, gidText, , home = "/"] = entry.split(":");
  const [uid, gid] = [Number(uidText), Number(gidText)];
  if (uid === process.getuid?.()) return null;
  if (process.getuid?.() === 0) return { name, uid, gid, home, launcher: launcherFor(name, uid, gid) };
  throw new Error(`only root can run a command as "${name}". Run the worker as root or as that user.`);
}
