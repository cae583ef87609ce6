import { isDeepStrictEqual } from "node:util";
import type { FieldChange } from "../../entities";
import {
  badInput,
  checkItems,
  checkName,
  isoTime,
  jsonText,
  parseJson,
  quote,
  TIME_SETTINGS,
  type Json,
  type Setting,
} from "../../rules";

/** A value as it is stored and shown. GraphQL's objects have no prototype, which a strict comparison would mind. */
function shown(field: string, value: unknown): Json {
  if (typeof value === "number" && TIME_SETTINGS.includes(field)) return isoTime(value);
  return parseJson(jsonText(value ?? null)) as Json;
}

/** Compares two definitions. Each must have every setting, so the compiler asks for those that have no column. */
export function differences<Field extends string>(
  settings: Record<Field, Setting>,
  before: Record<NoInfer<Field>, unknown>,
  after: Record<NoInfer<Field>, unknown>,
): FieldChange[] {
  return (Object.keys(settings) as Field[])
    .filter((field) => before[field] !== after[field])
    .map((field) => ({ field, before: shown(field, before[field]), after: shown(field, after[field]) }))
    .filter((change) => !isDeepStrictEqual(change.before, change.after));
}

export function editOf<Settings extends object>(wanted: Settings, changes: FieldChange[]): Partial<Settings> {
  return Object.fromEntries(changes.map(({ field }) => [field, wanted[field as keyof Settings]])) as Partial<Settings>;
}

export function checkDeclared<Settings extends object>(
  list: string,
  declarations: { name: string; input?: Settings | null }[] | null | undefined,
  most: number,
): Map<string, Partial<Settings>> {
  const named = new Map<string, Partial<Settings>>();
  for (const [at, { name, input }] of checkItems(list, declarations ?? [], most).entries()) {
    if (named.has(checkName(`${list}[${at}].name`, name)))
      throw badInput(`${list}[${quote(name)}]`, "is declared twice. Remove one, or rename it.");
    named.set(name, input ?? {});
  }
  return named;
}

export const listOf = <Settings>(declared: Map<string, Settings>) =>
  Array.from(declared, ([name, input]) => ({ name, input }));
