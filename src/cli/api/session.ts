import { setTimeout } from "node:timers/promises";
import type { Client } from "../../worker/client/client";
import { hasCode, RequestError } from "../../worker/client/request-error";
import { createExactClient } from "./client";
import { type Access, type AccessFlags, accessFrom } from "./access";
import { remark } from "../text/terminal";

export interface Flags extends AccessFlags {
  app?: string;
  json?: boolean;
}

export type Variables = Record<string, unknown>;

export interface Page<Row> {
  nodes: Row[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** The selection of a Page. */
export const pageOf = (fields: string): string => `{ nodes { ${fields} } pageInfo { hasNextPage endCursor } }`;

/** Small enough that a page of the longest log lines fits in a reply. */
const PAGE_SIZE = 500;
const MUTATION_SECONDS = 60;
const RECONNECT_MS = 500;

/** One command's use of the API. A call resolves to the value of its operation's first field. */
export class Session {
  readonly access: Access;
  private readonly client: Client;
  private until?: AbortSignal;
  private answered = false;
  private lost = false;

  constructor(flags: AccessFlags) {
    this.access = accessFrom(flags);
    this.client = createExactClient(this.access);
  }

  /** Makes queries wait out an outage until the signal aborts, once a gateway has answered: a wrong address fails. */
  persist(until: AbortSignal = new AbortController().signal): AbortSignal {
    return (this.until = until);
  }

  async query<Value>(query: string, variables?: Variables): Promise<Value> {
    return Object.values(await this.queryAll<Record<string, Value>>(query, variables))[0]!;
  }

  async queryAll<Data>(query: string, variables?: Variables): Promise<Data> {
    for (;;) {
      try {
        const data = await this.client.request<Data>(query, variables, { signal: this.until });
        this.reached();
        return data;
      } catch (error) {
        if (!this.until || !this.answered || !hasCode(error, "UNAVAILABLE")) throw withAdvice(error, false);
        await this.pauseAfterOutage(error.message, this.until);
      }
    }
  }

  async mutate<Value>(mutation: string, variables: Variables): Promise<Value> {
    const data = await this.client
      .request<Record<string, Value>>(mutation, variables, { timeoutSeconds: MUTATION_SECONDS })
      .catch((error: unknown) => Promise.reject(withAdvice(error, true)));
    return Object.values(data)[0]!;
  }

  /** Takes a query with $first and $after. Its first field is the list, or the owner of a list named `page`. */
  async *pages<Row>(query: string, variables: Variables = {}, limit = Infinity): AsyncGenerator<Page<Row>> {
    for (let after = variables.after; limit > 0;) {
      const first = Math.min(limit, PAGE_SIZE);
      const found = await this.query<Page<Row> | { page: Page<Row> } | null>(query, { ...variables, first, after });
      if (!found) return;
      const page = "page" in found ? found.page : found;
      yield page;
      if (!page.pageInfo.hasNextPage) return;
      limit -= page.nodes.length;
      after = page.pageInfo.endCursor;
    }
  }

  async all<Row>(query: string, variables?: Variables): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const { nodes } of this.pages<Row>(query, variables)) rows.push(...nodes);
    return rows;
  }

  /** Tells of an outage once, and pauses before the next try. */
  async pauseAfterOutage(cause: string, signal: AbortSignal): Promise<void> {
    if (!this.lost) remark(`Lost the gateway, and trying again: ${cause}`);
    this.lost = true;
    await setTimeout(RECONNECT_MS, undefined, { signal });
  }

  reached(): void {
    if (this.lost) remark("The gateway is back.");
    this.lost = false;
    this.answered = true;
  }
}

function withAdvice(error: unknown, changes: boolean): Error {
  if (!hasCode(error, "UNAVAILABLE") || (error.sent && !changes)) return error as Error;
  const advice = error.sent
    ? "The change may have been made: look before you repeat it."
    : "Start a gateway with `tickgate serve`, or name yours in TICKGATE_URL.";
  return new RequestError(error.code, `${error.message}\n${advice}`, error.sent);
}
