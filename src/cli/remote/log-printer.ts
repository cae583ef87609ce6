import { plainText } from "../text/terminal";
import { type Page, pageOf, type Session } from "../api/session";
import { missing, read, type Target } from "./targets";
import { showTime } from "./times";

export interface Line {
  id: string;
  at: string;
  level: string;
  step: string | null;
  message: string;
}

export const LINE = "id at level runId step taskId attempt message";

/** Colours are common in a command's output, and say nothing. Any other sequence is shown, escaped. */
// eslint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[\d;]*m/g;

/** Each line of a message gets the prefix, so that none can pass for the command's own words. */
export function asText({ at, level, step, message }: Line): string {
  const prefix = `${showTime(at)}  ${level.padEnd("ERROR".length)}  ${step === null ? "" : `[${step}] `}`;
  const lines = message.replace(COLOURS, "").trimEnd().split(/\r?\n/);
  return lines.map((line) => prefix + line).join("\n");
}

/** Prints each line of a run's or a task's log once, whether it comes as an event or from the stored log. */
export class LogPrinter {
  private readonly printed = new Set<string>();
  private after: string | null = null;

  constructor(
    private readonly session: Session,
    readonly target: Target<"run" | "task">,
    private readonly stream: NodeJS.WriteStream,
    private readonly format: (line: Line) => string,
  ) {}

  print(line: Line): void {
    if (this.printed.has(line.id)) return;
    this.printed.add(line.id);
    this.stream.write(`${plainText(this.format(line))}\n`);
  }

  /** Leaves out all but the last lines that are stored now. */
  async keepLast(count: number): Promise<void> {
    const query = `query ($id: ID!, $last: Int, $before: String) { ${this.target.kind}(id: $id) {
      logs(last: $last, before: $before) { pageInfo { startCursor } } } }`;
    const startOf = async (last: number, before: string | null) => {
      type Found = { logs: { pageInfo: { startCursor: string | null } } } | null;
      const found = await this.session.query<Found>(query, { id: this.target.id, last, before });
      if (!found) throw missing(this.target.id);
      return found.logs.pageInfo.startCursor;
    };
    const firstKept = count > 0 ? await startOf(count, null) : null;
    if (firstKept !== null || count === 0) this.after = await startOf(1, firstKept);
  }

  /** Prints the stored lines that it has not printed. */
  async catchUp(): Promise<void> {
    const { session, target, after } = this;
    const { logs } = await read<{ logs: { totalCount: number } }>(session, target, "logs { totalCount }");
    if (logs.totalCount === this.printed.size) return;
    const query = `query ($id: ID!, $first: Int, $after: String) { ${target.kind}(id: $id) {
      page: logs(first: $first, after: $after) ${pageOf(LINE)} } }`;
    const pages: AsyncIterable<Page<Line>> = session.pages(query, { id: target.id, after });
    for await (const { nodes } of pages) for (const line of nodes) this.print(line);
  }
}
