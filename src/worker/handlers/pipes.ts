import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, fchownSync, openSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { OWN_GROUP } from "./process-group";

export interface PipedProcess {
  child: ChildProcess;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

export interface Program {
  file: string;
  args: string[];
  options: SpawnOptions;
  /** The user that it runs as, if not the worker's. */
  owner?: { uid: number; gid: number };
}

/** Holds three pipes as its files 4, 5 and 6, prints its process id, and waits for the end of its input. */
const HOLD_PIPES = `exec 3<&0
: | { exec 4<&0; : | { exec 5<&0; : | { exec 6<&0; read -r pid rest </proc/self/stat; echo $pid; read -r rest <&3; }; }; }`;

/** Node cannot make a pipe, so a shell does, and both ends of each are opened through /proc. */
async function openPipes(): Promise<number[]> {
  const holder = spawn("/bin/sh", ["-c", HOLD_PIPES], { ...OWN_GROUP, env: {}, stdio: ["pipe", "pipe", "ignore"] });
  await once(holder, "spawn");
  const files: number[] = [];
  try {
    const [pid] = (await Promise.race([once(holder.stdout, "data"), once(holder, "close")])) as unknown[];
    if (!Buffer.isBuffer(pid)) throw new Error("The shell that makes a command's pipes ended early.");
    for (const held of [4, 5, 6])
      for (const mode of ["r", "w"]) files.push(openSync(`/proc/${pid.toString().trim()}/fd/${held}`, mode));
    return files;
  } catch (error) {
    files.forEach((file) => closeSync(file));
    throw error;
  } finally {
    holder.stdin.destroy();
  }
}

/**
 * Starts a program on pipes, as cron does. Node's own "pipes" are sockets, and on Linux a socket cannot be opened again
 * as /dev/stdin, /dev/stdout or /dev/stderr. Systems without /proc can do that.
 */
export async function spawnOnPipes({ file, args, options, owner }: Program): Promise<PipedProcess> {
  if (!existsSync("/proc/self/fd")) {
    const child = spawn(file, args, { ...options, stdio: "pipe" });
    await once(child, "spawn");
    return { child, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr };
  }
  const [inRead, inWrite, outRead, outWrite, errRead, errWrite] = await openPipes();
  const stdio = [inRead!, outWrite!, errWrite!];
  const stdin = new Socket({ fd: inWrite, readable: false, writable: true });
  const stdout = new Socket({ fd: outRead, readable: true, writable: false });
  const stderr = new Socket({ fd: errRead, readable: true, writable: false });
  try {
    if (owner) for (const end of stdio) fchownSync(end, owner.uid, owner.gid);
    const child = spawn(file, args, { ...options, stdio });
    await once(child, "spawn");
    return { child, stdin, stdout, stderr };
  } catch (error) {
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    throw error;
  } finally {
    stdio.forEach((end) => closeSync(end));
  }
}
