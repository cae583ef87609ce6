import { addAbortSignal } from "node:stream";
import type { FieldPacket, Query, ResultSetHeader } from "mysql2";
import { correctionFor } from "./mysql-values";
import type { Row } from "./session";

/** What the server answers to one statement: any number of sets of rows, as from a procedure, and maybe a status. */
export class MysqlResult {
  /** The column names of each set so far. */
  readonly sets: string[][] = [];
  status?: ResultSetHeader;
  private readonly statuses = new WeakSet<object>();

  constructor(
    private readonly query: Query,
    private readonly signal: AbortSignal,
  ) {
    let corrections: [name: string, correct: ReturnType<typeof correctionFor>][] | undefined;
    // These run as packets arrive, before the stream queues them, so each row meets the fields of its own set.
    query.on("fields", (fields?: FieldPacket[]) => {
      if (fields) this.sets.push(fields.map(({ name }) => name));
      corrections = fields?.map((field) => [field.name, correctionFor(field)]);
      // Of two columns with one name, a row holds the last.
      corrections &&= [...new Map(corrections)].filter(([, correct]) => correct);
    });
    query.on("result", (packet: object) => {
      if (!corrections) return void this.statuses.add((this.status = packet as ResultSetHeader));
      const row = packet as Row;
      for (const [name, correct] of corrections) if (row[name] != null) row[name] = correct!(row[name]);
    });
  }

  async *rows(): AsyncIterable<Row> {
    try {
      for await (const packet of addAbortSignal(this.signal, this.query.stream()))
        if (!this.statuses.has(packet as object)) yield packet as Row;
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : error;
    }
  }
}
