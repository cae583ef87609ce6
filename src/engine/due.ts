import { raw, sql } from "../database/sql";
import type { EntityClass } from "../database/table";
import type { Row } from "../entities";
import { BUDGETS, weight } from "../rules/limits/budget";
import { SECOND } from "../rules/time/durations";
import { jsonBytes, type Json } from "../rules/values/json";
import type { Store } from "./store";
import type { DutyName, Tx } from "./tx";

const OWNERS_PER_TRANSACTION = 1000;
const SLOTS_PER_TRANSACTION = 1000;
/** How soon to look again at a job or schedule whose backlog is full. */
export const FULL_BACKLOG_PAUSE = SECOND;

/** How many slots one job or schedule may fire now, if each gets a copy of this payload or params. */
export type Share = (copied: Json) => number;

function shareAmong(owners: number): Share {
  return (copied) => Math.ceil(Math.min(SLOTS_PER_TRANSACTION, BUDGETS.work / weight(1, jsonBytes(copied))) / owners);
}

/**
 * Hands some of the rows whose `dueAt` has come to `work`, locked, and returns when the next is due.
 * One that is still behind sets its `dueAt` to now and so goes to the back
 * of the line, which keeps catching up from delaying the others.
 */
export async function workOnDue<T extends Row & { dueAt: number | null }>(
  store: Store,
  duty: DutyName,
  entity: EntityClass<T>,
  work: (tx: Tx, rows: T[], share: Share) => Promise<void>,
): Promise<number | null> {
  const { name } = store.reader.table(entity);
  const [table, failed] = [raw(name), store.failedIn(duty, name)];
  const nextDue = await store.reader.value(
    sql`SELECT MIN(due_at) FROM ${table} WHERE due_at IS NOT NULL ${failed.except}`,
  );
  if (nextDue === null || nextDue > store.clock.now()) return nextDue;

  const ids = await store.reader.values(
    sql`SELECT id FROM ${table} WHERE due_at <= ${store.clock.now()} ${failed.except} ORDER BY due_at LIMIT ${OWNERS_PER_TRANSACTION}`,
  );
  const workOn = async (tx: Tx, some: number[]) => {
    const free = await tx.lock(entity, some, "skipLocked");
    // When others hold them all, waiting for one beats spinning.
    const locked = free.length > 0 ? free : await tx.lock(entity, some.slice(0, 1));
    const due = locked.filter((row) => row.dueAt !== null && row.dueAt <= tx.now);
    if (due.length > 0) await work(tx, due, shareAmong(ids.length));
  };
  await failed.isolate(ids, (some) => store.inParts(some, workOn));
  return nextDue;
}
