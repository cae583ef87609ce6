import type { EntityClass, Property, Session } from "../../database";
import type { Row } from "../../entities";

/**
 * The rows of one table that have changed in memory. Only the columns that changed are written, since SQLite rewrites
 * every index that has a column of the update, whatever its value.
 */
export class Changes<T extends Row, P extends Property<T>> {
  private readonly rows = new Set<Pick<T, P | "id">>();
  private readonly changed = new Set<P>();

  constructor(
    private readonly entity: EntityClass<T>,
    private readonly columns: readonly P[],
  ) {}

  /** A row that has no id yet only gets the values, and is inserted with them. */
  set(row: Pick<T, P | "id">, values: Partial<Pick<T, P>>): void {
    for (const key in values) {
      const column = key as P;
      if (row[column] === values[column]) continue;
      row[column] = values[column] as T[P];
      if (!row.id) continue;
      this.rows.add(row);
      this.changed.add(column);
    }
  }

  /** Fails unless each row has one of the `expected` values. */
  async save(session: Session, expected?: [property: Property<T>, values: string[]]): Promise<void> {
    const columns = this.columns.filter((column) => this.changed.has(column));
    await session.update(this.entity, [...this.rows], columns, expected);
    this.rows.clear();
    this.changed.clear();
  }
}
