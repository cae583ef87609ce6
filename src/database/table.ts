import type { EntityMetadata, ValueTransformer } from "typeorm";
import { LARGE_COLUMNS, SHORT_VALUE_BYTES, Unread } from "../entities";
import { slices, weight } from "../rules";
import type { BatchColumn, Dialect } from "./dialect";
import { join, raw, type Parameter, type Sql } from "./sql";

export type EntityClass<T> = new () => T;
export type Property<T> = keyof T & string;

interface Column {
  property: string;
  name: string;
  read: ((stored: unknown) => unknown) | null;
  write(value: unknown): Parameter;
  valueIn(row: object): unknown;
  variesAmong(rows: readonly object[]): boolean;
}

function compile<Result>(body: string, scope: object = {}): (row: unknown) => Result {
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  const factory = new Function(...Object.keys(scope), `return (row) => { ${body} };`);
  return (factory as (...values: unknown[]) => (row: unknown) => Result)(...(Object.values(scope) as unknown[]));
}

function columnOf({ propertyName, databaseName, type, transformer }: EntityMetadata["columns"][number]): Column {
  const column = {
    property: propertyName,
    name: databaseName,
    valueIn: compile(`return row.${propertyName};`),
    variesAmong: compile<boolean>(
      `for (let at = 1; at < row.length; at++) if (row[at].${propertyName} !== row[0].${propertyName}) return true; return false;`,
    ),
  };
  if (type === "boolean") return { ...column, read: Boolean, write: Number };
  const converter = transformer as ValueTransformer | undefined;
  if (!converter) return { ...column, read: null, write: (value) => value as Parameter };
  return {
    ...column,
    read: (stored): unknown => converter.from(stored),
    write: (value) => converter.to(value) as Parameter,
  };
}

export interface Selection {
  cells: Sql;
  hydrate: (row: unknown) => unknown;
  /** The size of the large columns' values that came with a row. */
  bytesIn: (row: unknown) => number;
}

export interface Batch<R> {
  rows: R[];
  columns: BatchColumn[];
  bytes: number;
}

/** One value of each row that a query gives: a column, or an expression under a name. */
interface Cell {
  name: string;
  expression?: string;
}

/** A large column is two cells: its value if that is short, and its size. */
function cellsOf({ name }: Column, large: boolean): Cell[] {
  if (!large) return [{ name }];
  const size = `OCTET_LENGTH(${name})`;
  return [
    { name, expression: `CASE WHEN ${size} <= ${SHORT_VALUE_BYTES} THEN ${name} END` },
    { name: `${name}_bytes`, expression: size },
  ];
}

/** Generated code with each property spelled out is ten times as fast as a loop over them. The names are the entity's own. */
function compileSelection(
  columns: Column[],
  large: readonly string[],
  entity: EntityClass<unknown> | null,
  dialect: Dialect,
): Selection {
  const cells: Cell[] = [];
  const shortSizes = ["0"];
  const values = columns.map((column, at) => {
    const [cell, size] = cellsOf(column, large.includes(column.property)).map(
      (added) => `row[${JSON.stringify(dialect.cellKey(added.name, cells.push(added) - 1))}]`,
    );
    const value = column.read ? `columns[${at}].read(${cell})` : cell;
    if (!size) return [column.property, value];
    shortSizes.push(`(${cell} === null ? 0 : ${size})`);
    return [column.property, `${size} > ${SHORT_VALUE_BYTES} ? new Unread(${size}) : ${value}`];
  });
  const spell = ({ name, expression }: Cell) => (expression ? dialect.cell(name, raw(expression)) : raw(name));
  const body = entity
    ? `const made = new Entity(); ${values.map(([property, value]) => `made.${property} = ${value};`).join(" ")} return made;`
    : `return { ${values.map(([property, value]) => `${property}: ${value}`).join(", ")} };`;
  return {
    cells: raw(join(cells.map(spell)).render(dialect, [])),
    hydrate: compile(body, { Entity: entity, Unread, columns }),
    bytesIn: compile(`return ${shortSizes.join(" + ")};`),
  };
}

const sizeOf = (value?: Parameter) => (typeof value === "string" ? value.length : 0);

/** What TypeORM knows of an entity, arranged for statements that read or write many rows at once. */
export class Table<T> {
  readonly name: string;
  readonly properties: Property<T>[];
  readonly primary: Property<T>[];
  readonly large: readonly Property<T>[];
  private readonly columns: Map<string, Column>;
  private readonly selections = new Map<string, Selection>();

  constructor(
    private readonly entity: EntityClass<T>,
    metadata: EntityMetadata,
    private readonly dialect: Dialect,
  ) {
    this.name = metadata.tableName;
    this.columns = new Map(metadata.columns.map((column) => [column.propertyName, columnOf(column)]));
    this.properties = [...this.columns.keys()] as Property<T>[];
    this.large = (LARGE_COLUMNS.get(entity) ?? []) as Property<T>[];
    this.primary = metadata.primaryColumns.map((column) => column.propertyName as Property<T>);
  }

  column(property: string): Column {
    const column = this.columns.get(property);
    if (!column) throw new Error(`${this.name} has no column for ${property}`);
    return column;
  }

  /**
   * Whole rows become instances of the entity; rows of a few columns stay plain. Long values are left Unread, with the
   * row's id to find them by, unless `whole` is set.
   */
  selection(properties: readonly Property<T>[], whole = false): Selection {
    const isAll = properties === this.properties;
    const key = `${whole} ${isAll ? "*" : properties.join()}`;
    let selection = this.selections.get(key);
    if (!selection) {
      const large = whole ? [] : this.large.filter((property) => properties.includes(property));
      const columns = [...new Set(large.length > 0 ? ["id", ...properties] : properties)].map((property) =>
        this.column(property),
      );
      selection = compileSelection(columns, large, isAll ? this.entity : null, this.dialect);
      this.selections.set(key, selection);
    }
    return selection;
  }

  /** Turns the rows into text one statement's worth at a time, so that a large write is never in memory twice. */
  *batches<R extends object>(rows: readonly R[], properties: readonly string[]): Generator<Batch<R>> {
    const columns = properties.map((property) => {
      const column = this.column(property);
      const varies = column.variesAmong(rows);
      return { column, name: column.name, varies, values: varies ? [] : [column.write(column.valueIn(rows[0] as R))] };
    });
    const varying = columns.filter(({ varies }) => varies);
    const fixedBytes = columns.reduce((sum, { values }) => sum + sizeOf(values[0]), 0);
    const sizes: number[] = [];
    const write = (row: R) => {
      let bytes = fixedBytes;
      for (const { column, values } of varying) {
        const value = column.write(column.valueIn(row));
        values.push(value);
        bytes += sizeOf(value);
      }
      sizes.push(bytes);
      return weight(1, bytes);
    };
    for (const slice of slices(rows, write)) {
      yield {
        rows: slice,
        bytes: sizes.splice(0, slice.length).reduce((sum, size) => sum + size, 0),
        columns: columns.map(({ name, varies, values }) => ({
          name,
          varies: varies && slice.length > 1,
          values: varies ? values.splice(0, slice.length) : values,
        })),
      };
    }
  }
}
