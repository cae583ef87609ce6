import { randomUUID } from "node:crypto";
import { createGateway } from "../../src";
import { findOnPath } from "./engines";
import { ADMIN_KEY, type Client } from "./gateway";
import { startMysqlServer } from "./mysql-server";

export type OwnServer = Awaited<ReturnType<typeof startMysqlServer>>;

/** For tests that lock, set or stop a whole server, and so need the program to start their own. */
export const describeOwnServer = findOnPath("mariadbd", "mysqld") ? describe : describe.skip;

/** Makes an empty database, and returns its name. */
export async function addDatabase(server: OwnServer): Promise<string> {
  const name = `own_${randomUUID().slice(0, 8)}`;
  await server.query(`CREATE DATABASE ${name}`);
  return name;
}

/** "started", or why a gateway does not start. */
export async function tryToStart(database: string): Promise<string> {
  try {
    await (await createGateway({ database, port: 0, adminKey: ADMIN_KEY, logLevel: "silent" })).close();
    return "started";
  } catch (error) {
    return (error as Error).message;
  }
}

export async function readiness({ url }: Client): Promise<{ status: number; message?: string }> {
  const response = await fetch(new URL("/readyz", url));
  return { status: response.status, message: ((await response.json()) as any).errors?.[0].message };
}

/** The error of an attempt to add a task to the job "mail", or null. */
export async function enqueueError(client: Client, task = {}): Promise<{ code: string; message: string } | null> {
  const { errors } = await client.send(
    `mutation ($task: TaskInput!) { enqueueTasks(app: "shop", job: "mail", tasks: [$task]) { id } }`,
    { task },
  );
  return errors ? { code: errors[0].extensions.code, message: errors[0].message } : null;
}
