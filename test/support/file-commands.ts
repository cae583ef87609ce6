import path from "node:path";
import { apply } from "../../src/cli/file/apply";
import { readFile } from "../../src/cli/file/format/read";
import type { Client } from "./client";
import { type Program, tickgate } from "./processes";

/** Runs a command on a gateway, in the file's folder. */
export function onFile({ url, key }: Client, command: string, file: string, env: object = {}): Program {
  const options = { cwd: path.dirname(file), env: { TICKGATE_URL: url, TICKGATE_KEY: key!, ...env } };
  return tickgate([...command.split(" "), path.basename(file)], options);
}

export async function startFileWorker(gateway: Client, file: string, env: object = {}): Promise<Program> {
  const worker = onFile(gateway, "worker", file, env);
  await worker.printed(/A worker of the app \S+ is running/);
  return worker;
}

/** Applies a file from this process, and starts `tickgate worker` on it. */
export async function serveFile(gateway: Client, file: string, env: object = {}): Promise<Program> {
  await apply(readFile(file, "apply", { ...process.env, ...env }), { url: [gateway.url], key: gateway.key! }, {});
  return startFileWorker(gateway, file, env);
}
