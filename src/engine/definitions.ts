import { sql, type Sql } from "../database/sql";
import { takeTurn } from "../database/turn";
import type { Definition } from "../entities";
import { weight } from "../rules/budget";
import { checkLabel, checkText, type Check } from "../rules/checks";
import { checkJson, type Json } from "../rules/json";
import { conflict, quote, Refusal } from "../rules/refusal";
import { checkTemplates } from "../rules/templates";
import { updatedBy, type Caller } from "./access/caller";
import type { Tx } from "./tx";

/** A create's or update's input: a field left out keeps its value, and null clears it. */
export type Input<T, Field extends keyof T> = { [F in Field]?: T[F] | null };
export type Checks<T, Field extends keyof T> = { [F in Field]: Check<NonNullable<T[F]>> };

export interface Declaration<Settings> {
  name: string;
  input: Settings;
}

/** Checking a definition's settings, and working out its cron, costs about as much as this. */
const DEFINITION_WEIGHT = weight(20);

/**
 * Does some work for each of many definitions, a turn's worth at a time. Where they are items of a `list` in the
 * caller's input, a refusal says which one it is about.
 */
export async function forEachDefinition<T extends { name: string }, Result>(
  list: string | null,
  definitions: Iterable<T>,
  work: (definition: T) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const definition of definitions) {
    await takeTurn(DEFINITION_WEIGHT);
    try {
      results.push(await work(definition));
    } catch (error) {
      throw error instanceof Refusal && list !== null ? error.within(`${list}[${quote(definition.name)}]`) : error;
    }
  }
  return results;
}

export const asGiven = <T>(_field: string, value: T): T => value;

export const DEFINITION_CHECKS = { displayName: checkLabel, description: checkText, enabled: asGiven };

export function checkData<T extends Json>(field: string, value: T): T {
  checkJson(field, value);
  return value;
}

export function checkTemplated<T extends Json>(field: string, value: T): T {
  checkTemplates(field, checkData(field, value));
  return value;
}

/** `cleared` holds what null turns each field into. */
export function applyInput<T, Field extends keyof T & string>(
  target: T,
  input: Input<T, NoInfer<Field>>,
  checks: Checks<T, Field>,
  cleared: T,
): T {
  for (const field of Object.keys(checks) as Field[]) {
    const value = input[field];
    if (value !== undefined) target[field] = value === null ? cleared[field] : checks[field](field, value);
  }
  return target;
}

/** Counts an edit, unless the caller expected another revision. */
export function markEdited(tx: Tx, caller: Caller, definition: Definition, ifRevision?: number | null): void {
  if (ifRevision != null && ifRevision !== definition.revision) {
    throw conflict(
      "ifRevision",
      `is ${ifRevision}, but the ${definition.nodeKind} is at revision ${definition.revision}. Read it again, and redo the edit.`,
    );
  }
  Object.assign(definition, updatedBy(tx, caller), { revision: definition.revision + 1 });
  tx.changed(definition, "UPDATED");
}

/** Those that `markDeleted` sets. */
export const DELETION_COLUMNS = [
  "updatedAt",
  "updatedBy",
  "updatedKeyId",
  "updatedIp",
  "deletedAt",
  "tombstone",
] as const;

export function markDeleted(tx: Tx, caller: Caller, definition: Definition): void {
  Object.assign(definition, updatedBy(tx, caller), { deletedAt: tx.now, tombstone: definition.id });
  tx.recovered.add(definition.nodeId);
  tx.changed(definition, "DELETED");
}

export const LIVING: Sql = sql`tombstone = 0`;
