import type { Period } from "../../../entities";
import { raw, sql, type Condition } from "../../sql";

/** A part of a filter. Null, or left out, it lets everything through. */
export type Wanted<T> = T | null | undefined;

/** Each column has the value that is given for it, or one of a list of values. */
export function having(values: Record<string, Wanted<string | number | boolean | (string | number)[]>>): Condition[] {
  return Object.entries(values).map(
    ([column, value]) =>
      value != null &&
      (Array.isArray(value) ? sql`${raw(column)} IN ${[...new Set(value)]}` : sql`${raw(column)} = ${value}`),
  );
}

/** `since` is inclusive, and `until` exclusive. */
export function within(column: string, { since, until }: Period): Condition[] {
  return [since != null && sql`${raw(column)} >= ${since}`, until != null && sql`${raw(column)} < ${until}`];
}
