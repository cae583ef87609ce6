import { jsonText } from "../../rules/values/json";
import { createClient, createWorker, type Handler, type Worker } from "../../worker";
import { httpHandler } from "../../worker/handlers/http";
import { moduleHandler } from "../../worker/handlers/module";
import { shellHandler } from "../../worker/handlers/shell";
import { sqlHandler } from "../../worker/handlers/sql/sql";
import { parseExact } from "../../worker/client/json";
import { messageOf } from "../../worker/client/request-error";
import type { Access } from "../api/access";
import type { WrittenHandler } from "./format/handlers";
import type { TickgateFile } from "./format/read";

/** The SDK loads nothing from the gateway, so it has its own class for a number that a double cannot hold. */
const inSdkForm = (value: unknown) => (value === undefined ? value : parseExact(jsonText(value)));

async function handlerOf(written: WrittenHandler, file: TickgateFile, access: Access): Promise<Handler> {
  const { shell, http, sql, module, path } = written;
  const { contents, folder, handlers, source } = file;
  try {
    if (http) return httpHandler({ ...http, body: inSdkForm(http.body) });
    if (sql) return sqlHandler(sql, handlers.connections, { client: createClient(access), app: contents.app });
    if (module) return await moduleHandler(module, folder);
    const env = { ...contents.env, ...shell?.env };
    return shellHandler({ ...shell!, env, killAfterSeconds: shell?.killAfter }, folder);
  } catch (error) {
    throw source.error([
      { path: [...path, ...(module ? ["module"] : shell ? ["shell", "user"] : [])], message: messageOf(error) },
    ]);
  }
}

/** A worker for the file's handlers, not yet started. It throws now for any of them that could never run. */
export async function workerOf(file: TickgateFile, access: Access): Promise<Worker> {
  const handlers: [string, Handler][] = [];
  for (const [name, written] of file.handlers.byName) handlers.push([name, await handlerOf(written, file, access)]);
  const { app, worker: { concurrency, claimAhead, grace, heartbeat } = {} } = file.contents;
  const settings = { concurrency, claimAhead, graceSeconds: grace, heartbeatSeconds: heartbeat };
  return createWorker({ ...access, ...settings, app, handlers: Object.fromEntries(handlers) });
}

export async function startWorker({ contents, handlers }: TickgateFile, worker: Worker): Promise<void> {
  await worker.start();
  console.log(`A worker of the app ${contents.app} is running ${[...handlers.byName.keys()].join(", ")}`);
}

export async function work(file: TickgateFile, access: Access): Promise<void> {
  if (file.handlers.byName.size === 0)
    throw new Error(`${file.source.file} has no handler to run. Give a job one of shell, http, sql and module.`);
  const worker = await workerOf(file, access);
  await startWorker(file, worker);
  // The worker has told of a refusal itself, and set the exit code.
  await worker.stopped.catch(() => {});
}
