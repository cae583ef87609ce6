import type { DataSource, EntityMetadata, FindManyOptions, FindOptionsWhere, QueryResult, Repository } from "typeorm";
import { Unread, unreadBytes, type Row } from "../entities";
import { byId, chunks, distinct, idsOf, slices, weight } from "../rules";
import type { Work } from "./connector";
import type { Dialect } from "./dialect";
import { join, raw, sql, union, useIndex, type Parameter, type Sql } from "./sql";
import { Table, type EntityClass, type Property, type Selection } from "./table";
import { spendTurn, turnIsOver } from "./turn";

/** Keeps a union under SQLite's limit of 32,766 parameters. */
const QUERIES_PER_UNION = 2000;
const STATEMENT_WEIGHT = weight(25);

/** Counts what is read and written, and throws to stop it. It hears of long values and of writes beforehand. */
export interface Meter {
  spend(rows: number, bytes: number): void;
}

/** Hears which rows a transaction locks. */
export interface LockWatcher {
  take(entity: EntityClass<Row>, ids: readonly number[], waits: boolean): void;
  /** These may be locked at any point, as rows that it has just inserted. */
  allow(entity: EntityClass<Row>, ids: readonly number[]): void;
}

export interface Link {
  dataSource: DataSource;
  dialect: Dialect;
  use<T>(work: Work<T>): Promise<T>;
  meter?: Meter;
  locks?: LockWatcher;
  lazy?: boolean;
}

/** Whole entities, unless only some properties are asked for. */
export type Rows<T, P extends keyof T> = Promise<([P] extends [never] ? T : Pick<T, P>)[]>;

const tables = new WeakMap<EntityMetadata, Table<unknown>>();

/** Reads the database: inside a transaction, or each statement by itself. */
export class Reader {
  constructor(protected readonly link: Link) {}

  /** The same reader, but it leaves long values Unread, for `fill` to read if they turn out to be needed. */
  get lazy(): Reader {
    return new Reader({ ...this.link, lazy: true });
  }

  meteredBy(meter: Meter): Reader {
    return new Reader({ ...this.link, meter });
  }

  table<T>(entity: EntityClass<T>): Table<T> {
    const metadata = this.link.dataSource.getMetadata(entity);
    if (!tables.has(metadata)) tables.set(metadata, new Table(entity, metadata, this.link.dialect) as Table<unknown>);
    return tables.get(metadata) as Table<T>;
  }

  /** Every row and byte to or from the database passes here, as do those that a cache gives in their place. */
  spend(rows: number, bytes: number): void {
    this.link.meter?.spend(rows, bytes);
    spendTurn(weight(rows, bytes));
  }

  private async use<T>(work: Work<T>): Promise<T> {
    const wait = turnIsOver();
    if (wait) await wait;
    spendTurn(STATEMENT_WEIGHT);
    return this.link.use(work);
  }

  protected execute(statement: Sql): Promise<QueryResult> {
    const parameters: Parameter[] = [];
    const text = statement.render(this.link.dialect, parameters);
    return this.use((runner) => runner.query(text, parameters, true));
  }

  /** One call on TypeORM's repository for the entity. */
  protected async repository<T extends object, R>(
    entity: EntityClass<T>,
    call: (repository: Repository<T>) => Promise<R>,
  ): Promise<R> {
    const result = await this.use((runner) => call(runner.manager.getRepository(entity)));
    this.spend(Array.isArray(result) ? result.length : 1, 0);
    return result;
  }

  async rows<R>(query: Sql): Promise<R[]> {
    const rows = (await this.execute(query)).raw as R[];
    this.spend(rows.length, 0);
    return rows;
  }

  /** The same as `rows` for a SELECT of these expressions, but several times as fast where there are thousands. */
  computed<R>(expressions: Record<keyof R & string, Sql>, table: string, clause: Sql): Promise<R[]> {
    const { dialect } = this.link;
    const named = Object.entries<Sql>(expressions);
    const keys = named.map(([name], at) => [name, dialect.cellKey(name, at)] as const);
    const hydrate = (row: unknown) => {
      const made: Record<string, unknown> = {};
      for (const [name, key] of keys) made[name] = (row as Record<string, unknown>)[key];
      return made;
    };
    const cells = join(named.map(([name, expression]) => dialect.cell(name, expression)));
    return this.read({ name: table }, [clause], { cells, hydrate, bytesIn: () => 0 });
  }

  /** The first column of each row. */
  async values<V = number>(query: Sql): Promise<V[]> {
    return (await this.rows<Record<string, V>>(query)).map((row) => Object.values(row)[0] as V);
  }

  async value<V = number>(query: Sql): Promise<V | null> {
    return (await this.values<V | null>(query))[0] ?? null;
  }

  private async executeEach<R>(queries: Sql[]): Promise<R[]> {
    if (queries.length === 1) return (await this.execute(union(queries))).raw as R[];
    const parts: R[][] = [];
    for (const some of chunks(queries, QUERIES_PER_UNION)) parts.push((await this.execute(union(some))).raw as R[]);
    return parts.flat();
  }

  async rowsOfEach<R>(queries: Sql[]): Promise<R[]> {
    const rows = await this.executeEach<R>(queries);
    this.spend(rows.length, 0);
    return rows;
  }

  find<T extends object>(entity: EntityClass<T>, options: FindManyOptions<T>): Promise<T[]> {
    return this.repository(entity, (rows) => rows.find(options));
  }

  findOne<T extends object>(entity: EntityClass<T>, where: FindOptionsWhere<T>): Promise<T | null> {
    return this.repository(entity, (rows) => rows.findOneBy(where));
  }

  async findIds<T extends Row>(entity: EntityClass<T>, where: FindOptionsWhere<T>, limit?: number): Promise<number[]> {
    const find = (rows: Repository<T>) =>
      rows.createQueryBuilder("t").select("t.id", "id").where(where).limit(limit).getRawMany<Row>();
    return idsOf(await this.repository(entity, find));
  }

  /** Entities by a clause written in SQL, where locks, index hints or speed call for one. */
  select<T, P extends Property<T> = never>(
    entity: EntityClass<T>,
    clause: Sql,
    only?: readonly P[],
  ): Rows<T, NoInfer<P>> {
    return this.selectEach(entity, [clause], only ?? this.table(entity).properties) as Rows<T, P>;
  }

  async selectEach<T, P extends Property<T>>(
    entity: EntityClass<T>,
    clauses: Sql[],
    properties: readonly P[],
  ): Promise<Pick<T, P>[]> {
    const table = this.table(entity);
    const rows = await this.read<T>(table, clauses, table.selection(properties));
    const large = table.large.filter((property) => properties.includes(property as P));
    if (large.length === 0 || this.link.lazy) return rows;
    const gone = await this.fill(entity as EntityClass<T & Row>, rows as (T & Row)[], large);
    return gone.size === 0 ? rows : rows.filter((row) => !gone.has(row as T & Row));
  }

  private async read<R>(table: { name: string }, clauses: Sql[], { cells, hydrate, bytesIn }: Selection): Promise<R[]> {
    const { dialect } = this.link;
    const queries = clauses.map((clause) => dialect.select(cells, sql`${raw(table.name)} ${clause}`));
    const rows = dialect.rowsIn(await this.executeEach(queries));
    this.spend(
      rows.length,
      rows.reduce<number>((sum, row) => sum + bytesIn(row), 0),
    );
    return rows.map(hydrate) as R[];
  }

  /** Reads those of the properties that are Unread. Returns the rows that have been deleted meanwhile. */
  async fill<T extends Row, R extends Pick<T, P | "id">, P extends Property<T>>(
    entity: EntityClass<T>,
    rows: readonly R[],
    properties: readonly P[],
  ): Promise<Set<R>> {
    const table = this.table(entity);
    const bytesOf = (row: R) => properties.reduce((sum, property) => sum + unreadBytes(row[property]), 0);
    const unread = rows.filter((row) => bytesOf(row) > 0);
    const gone = new Set<R>();
    if (unread.length === 0) return gone;
    this.link.meter?.spend(
      0,
      unread.reduce((sum, row) => sum + bytesOf(row), 0),
    );
    const selection = table.selection(["id", ...properties], true);
    for (const slice of slices(unread, bytesOf)) {
      const found = byId(await this.read<R>(table, [this.havingIds(distinct(idsOf(slice)))], selection));
      for (const row of slice) {
        const whole = found.get(row.id);
        spendTurn(bytesOf(row));
        if (!whole) gone.add(row);
        else for (const property of properties) if (row[property] instanceof Unread) row[property] = whole[property];
      }
    }
    return gone;
  }

  /** The rows that exist, in the order of their ids. */
  async byIds<T extends Row, P extends Property<T> = never>(
    entity: EntityClass<T>,
    ids: Iterable<number | null>,
    only?: readonly P[],
    suffix = raw(""),
  ): Rows<T, NoInfer<P>> {
    const wanted = distinct(ids);
    return wanted.length === 0 ? [] : this.select(entity, sql`${this.havingIds(wanted)} ${suffix}`, only);
  }

  private havingIds(ids: number[]): Sql {
    return sql`${useIndex("PRIMARY")} WHERE ${this.link.dialect.hasId(ids)} ORDER BY id`;
  }
}
