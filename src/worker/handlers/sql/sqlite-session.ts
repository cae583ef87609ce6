import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { OWN_GROUP, superviseGroup } from "../process-group";
import type { Page } from "./page";
import { checkColumns, type Session, untilAborted, type Value } from "./session";
import type { Answer, Request } from "./sqlite-process";

/**
 * SQLite's driver blocks its thread. In the worker's own process a long statement, or a wait for another task's lock,
 * would hold up every heartbeat, and no timeout could end it.
 */
export function openSqlite(file: string, stop: AbortSignal): Session {
  const child = fork(path.join(__dirname, "sqlite-process.js"), [file], {
    ...OWN_GROUP,
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const gone = new AbortController();
  const exited = superviseGroup(child, stop, 0).then(
    () => gone.abort(new Error("The process that held the SQLite connection ended.")),
    (error) => gone.abort(error),
  );

  const ask = <T>(request: Request) =>
    untilAborted(gone.signal, async () => {
      child.send(request);
      const [answer] = (await once(child, "message")) as [Answer];
      if ("error" in answer) throw Object.assign(new Error(answer.error.message), { code: answer.error.code });
      return answer.result as T;
    });
  const execute = (sql: string, values: Value[] = []) => ask<number>({ action: "execute", sql, values });

  return {
    engine: "sqlite",
    begin: async () => void (await execute("BEGIN IMMEDIATE")),
    commit: async () => void (await execute("COMMIT")),
    execute,
    insert: async (sql, values) => void (await execute(sql, values)),
    async *pages(sql, values, size) {
      checkColumns(await ask<string[]>({ action: "open", sql, values }));
      for (let full = true; full;) {
        const page = await ask<Pick<Page, "rows" | "full">>({ action: "read", size });
        full = page.full;
        if (page.rows.length > 0) yield page.rows;
      }
    },
    async close() {
      if (child.connected) child.send({ action: "close" } satisfies Request, () => {});
      await exited;
    },
  };
}
