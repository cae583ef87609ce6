export interface Line {
  level: string;
  message: string;
  /** By the gateway's clock. */
  at: number;
}

export interface LineSink {
  /** Whether it can take more lines now. */
  hasRoom(): boolean;
  send(line: Line, sequence: number): void;
}

/** The gateway drops an attempt's lines past this. */
const MOST_LINES = 10_000;
const LAST_LINES = 500;

/**
 * One attempt's log. When its lines cannot all be kept, the first and the last are, with a mark between them, since
 * the reason for a failure is usually at the end.
 */
export class AttemptLog {
  private sent = 0;
  /** The latest of the lines that could not be sent as they came. */
  private held: Line[] = [];
  private leftOut = 0;
  private ended = false;

  constructor(private readonly sink: LineSink) {}

  write(line: Line): void {
    if (this.held.push(line) > LAST_LINES) {
      this.held.shift();
      this.leftOut++;
    }
    const most = this.ended ? MOST_LINES : MOST_LINES - LAST_LINES;
    if (this.sent + this.held.length <= most && this.sink.hasRoom()) this.flush();
  }

  /** Sends the lines that were held back. */
  end(): void {
    this.ended = true;
    this.flush();
  }

  private flush(): void {
    const lines = this.held;
    const [first] = lines;
    // The mark takes the place of one more line.
    if (first && this.leftOut > 0)
      lines[0] = { ...first, level: "WARN", message: `[${this.leftOut + 1} lines left out]` };
    [this.held, this.leftOut] = [[], 0];
    for (const line of lines) this.sink.send(line, ++this.sent);
  }
}
