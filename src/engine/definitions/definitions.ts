import { takeTurn } from "../../database/turn";
import type { Definition } from "../../entities";
import { conflict, quote, Refusal } from "../../rules/input/refusal";
import { weight } from "../../rules/limits/budget";
import { updatedBy, type Caller } from "../access/caller";
import type { Tx } from "../transaction/tx";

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
  tx.resolveAlerts(definition.nodeId);
  tx.changed(definition, "DELETED");
}
