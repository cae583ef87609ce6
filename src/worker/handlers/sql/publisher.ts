import { createHash } from "node:crypto";
import type { Client } from "../../client/client";
import type { TaskContext } from "../../runtime/context";
import { CALL_BYTES, CALL_ITEMS } from "../../runtime/protocol";
import { finalFailure } from "../../runtime/task-failure";
import type { Row, Value } from "./session";

const PUBLISH = `mutation Publish($app: String!, $messages: [MessageInput!]!) {
  publishMessages(app: $app, messages: $messages) { published }
}`;

/** The gateway's limit. It would refuse a larger message only after the task's changes had been committed. */
const MESSAGE_BYTES = 256 * 1024;

export interface Outlet {
  client: Client;
  app: string;
}

function asJson(value: Value): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // As SQLite shows it. JSON would make it null.
  if (value === Infinity || value === -Infinity) return value > 0 ? "Inf" : "-Inf";
  return value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value;
}

/**
 * Publishes a message for each row. As many as fit one call go with the task's success, and so exactly once. More are
 * sent as they are read, with keys that make the gateway drop what a retry sends again.
 */
export class Publisher {
  private waiting: { payload: object; key: string }[] = [];
  private bytes = 0;
  private count = 0;

  constructor(
    private readonly outlet: Outlet,
    private readonly task: TaskContext,
    private readonly topic: string,
  ) {}

  async add(rows: Row[]): Promise<void> {
    for (const row of rows) {
      if (this.waiting.length === CALL_ITEMS || this.bytes > CALL_BYTES / 2) await this.send();
      const payload = Object.fromEntries(Object.entries(row).map(([column, value]) => [column, asJson(value)]));
      const text = JSON.stringify(payload);
      const bytes = Buffer.byteLength(text);
      if (bytes > MESSAGE_BYTES) {
        const message = `Row ${this.count + 1} is ${bytes} bytes, over the 256 KB of a message. Select less of it.`;
        throw finalFailure("LIMIT_EXCEEDED", message);
      }
      // The place tells equal rows apart, and the digest keeps a retry that reads in another order from losing any.
      const key = `${this.task.taskId}:${this.count++}:${createHash("sha256").update(text).digest("base64url")}`;
      this.waiting.push({ payload, key });
      this.bytes += bytes;
    }
  }

  /** Leaves the rest to go with the task's success. */
  finish(): void {
    const keyed = this.count > this.waiting.length;
    for (const { payload, key } of this.waiting) this.task.publish(this.topic, payload, keyed ? { key } : undefined);
  }

  /** Sends the rest now. */
  async send(): Promise<void> {
    if (this.waiting.length === 0) return;
    const { client, app } = this.outlet;
    const messages = this.waiting.map((message) => ({ ...message, topic: this.topic }));
    await client.request(PUBLISH, { app, messages }, { repeatable: true, signal: this.task.signal });
    [this.waiting, this.bytes] = [[], 0];
  }
}
