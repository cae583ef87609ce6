import type { Handler, TaskContext } from "../../runtime/context";
import { TaskFailure } from "../../runtime/task-failure";
import { insertRows, openTable } from "./insert";
import { type Outlet, Publisher } from "./publisher";
import type { Session, SqlConnection } from "./session";
import { bind, parseStatement, type Statement, turnsOf } from "./statement";

export interface SqlSettings {
  connection: string;
  statements?: string[];
  transaction?: boolean;
  select?: string;
  into?: { connection: string; table: string; key?: string[]; before?: string[]; after?: string[] };
  publish?: string;
}

/** Statements, ready for one connection. */
class Script {
  readonly zone: string;

  constructor(private readonly connection: SqlConnection) {
    this.zone = connection.timezone ?? "UTC";
  }

  parse(texts: string[] = []): Statement[] {
    return texts.map((text) => parseStatement(text, this.connection.address.engine));
  }

  async open(task: TaskContext): Promise<Session> {
    const { address, timezone } = this.connection;
    if (address.engine === "sqlite") return (await import("./sqlite-session.js")).openSqlite(address.file, task.signal);
    const { openMysql } = await import("./mysql-session.js");
    return openMysql(address, timezone === undefined, task).catch((cause: Error & { code?: string }) => {
      const advice = this.connection.loginAdvice?.(cause);
      throw advice ? new TaskFailure(`Cannot connect: ${advice}.`, { code: cause.code, cause }) : cause;
    });
  }

  /** Returns how many rows each statement changed. Neighbours that use :message take each message together. */
  async execute(session: Session, statements: Statement[], task: TaskContext): Promise<number[]> {
    const changed = statements.map(() => 0);
    for (let from = 0, to = 1; from < statements.length; from = to++) {
      const first = statements[from]!;
      while (first.perMessage && statements[to]?.perMessage) to++;
      for (const message of turnsOf(first, task)) {
        for (const [at, statement] of statements.slice(from, to).entries())
          changed[from + at]! += await session.execute(statement.sql, bind(statement, task, this.zone, message));
      }
    }
    return changed;
  }
}

/** Runs statements in a transaction, and pages a query's rows into a table, a topic or both. */
export function sqlHandler(settings: SqlSettings, connections: Map<string, SqlConnection>, outlet: Outlet): Handler {
  const { into, publish, transaction = true } = settings;
  const source = new Script(connections.get(settings.connection)!);
  const statements = source.parse(settings.statements);
  const [select] = source.parse(settings.select === undefined ? [] : [settings.select]);
  const target = into && new Script(connections.get(into.connection)!);
  const [before = [], after = []] = [target?.parse(into?.before), target?.parse(into?.after)];

  async function copy(query: Statement, task: TaskContext, reader: Session, writer?: Session, publisher?: Publisher) {
    const table = into && writer && (await openTable(writer, into.table, into.key ?? [], task.log.warn));
    let rows = 0;
    for (const message of turnsOf(query, task)) {
      for await (const page of reader.pages(query.sql, bind(query, task, source.zone, message), task.batchSize)) {
        if (table) await insertRows(table, page);
        await publisher?.add(page);
        task.items((rows += page.length));
      }
    }
    return rows;
  }

  return async (task) => {
    const reader = await source.open(task);
    let writer: Session | undefined;
    try {
      // On SQLite, a plain query's transaction would keep writers out. On MySQL, any query may call a function that writes.
      const atomic = transaction && (reader.engine === "mysql" || statements.length > 0 || !select?.onlyReads);
      if (atomic) await reader.begin();
      const changed = await source.execute(reader, statements, task);
      writer = await target?.open(task);
      await writer?.begin();
      if (writer) await target?.execute(writer, before, task);
      const publisher = publish === undefined ? undefined : new Publisher(outlet, task, publish);
      const selected = select ? await copy(select, task, reader, writer, publisher) : null;
      if (writer) await target?.execute(writer, after, task);
      // A query that takes rows away could not give them again, so they must not wait for a report that may be lost.
      if (select?.onlyReads) publisher?.finish();
      else await publisher?.send();
      // The copy commits first: if the source's statements are then lost, a retry does both again.
      await writer?.commit();
      if (atomic) await reader.commit();

      changed.forEach((rows, at) => task.log(`Rows changed by statement ${at + 1}: ${rows}`));
      if (selected !== null) task.log(`Rows selected: ${selected}`);
      task.items(selected ?? changed.reduce((sum, rows) => sum + rows, 0));
      return { changed, selected };
    } finally {
      await Promise.all([reader.close(), writer?.close()]);
    }
  };
}
