export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function byId<T extends { id: number }>(rows: readonly T[]): Map<number, T> {
  return new Map(rows.map((row) => [row.id, row]));
}

export function byName<T extends { name: string }>(rows: readonly T[]): Map<string, T> {
  return new Map(rows.map((row) => [row.name, row]));
}

export const idsOf = (rows: readonly { id: number }[]): number[] => rows.map((row) => row.id);

/** One property of each row. */
export const pluck = <T, K extends keyof T>(rows: readonly T[], key: K): T[K][] => rows.map((row) => row[key]);

export const pick = <T, K extends keyof T>(row: T, keys: readonly K[]) =>
  Object.fromEntries(keys.map((key) => [key, row[key]])) as Pick<T, K>;

/** The values that are present, once each, in the order of their first appearance. */
export function distinct<T>(values: Iterable<T | null | undefined>): T[] {
  return [...new Set(values)].filter((value) => value != null);
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** The earliest of the times that are present. */
export function earliest(times: readonly (number | null | undefined)[]): number | null {
  return times.reduce<number | null>(
    (least, time) => (time != null && (least === null || time < least) ? time : least),
    null,
  );
}

/** Reads an entry that the caller's own earlier steps guarantee. */
export function required<K, V>(map: ReadonlyMap<K, V>, key: K): V {
  const value = map.get(key);
  if (value === undefined) throw new Error(`No entry for ${String(key)}`);
  return value;
}

/** The one result of work that was done for a list of one. */
export function only<T>([item]: readonly T[]): T {
  if (item === undefined) throw new Error("The list is empty");
  return item;
}
