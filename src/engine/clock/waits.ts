import type { Reader } from "../../database/session";
import { raw, sql, useIndex, type Sql } from "../../database/sql";
import { Job } from "../../entities";
import { CLOCK_TOLERANCE } from "../../rules/time/clock";
import { HOUR } from "../../rules/time/durations";
import { idsOf } from "../../rules/values/lists";
import type { Store } from "../store";
import { DELAYED_QUEUE } from "../tasks/moves";

const PAGE = 1000;

/** The ids of the rows whose column is above a value, a page at a time, in the order of an index that ends in it. */
async function* pagesAbove(reader: Reader, from: Sql, name: string, above: number): AsyncGenerator<number[]> {
  const column = raw(name);
  const read = (rest: Sql) =>
    reader.rows<{ id: number; at: number }>(sql`SELECT id, ${column} AS at ${from} AND ${rest} LIMIT ${PAGE}`);
  let page = await read(sql`${column} > ${above} ORDER BY ${column}, id`);
  for (let last = page.at(-1); last; last = page.at(-1)) {
    yield idsOf(page);
    page = await read(sql`${column} = ${last.at} AND id > ${last.id} ORDER BY id`);
    if (page.length === 0) page = await read(sql`${column} > ${last.at} ORDER BY ${column}, id`);
  }
}

/** In each `set`, a column is assigned after all that read it: MySQL would let them see its new value. */
function corrections(now: number, soon: number): { table: string; where: Sql; set: Sql }[] {
  return [
    {
      table: "attempts",
      where: sql`outcome IS NULL AND started_at > ${soon}`,
      set: sql`timeout_at = ${now} + timeout_at - started_at, started_at = ${now}`,
    },
    {
      table: "attempts",
      where: sql`outcome IS NULL AND expires_at > ${soon} + lease_ms`,
      set: sql`expires_at = ${now} + lease_ms`,
    },
    { table: "workers", where: sql`seen_at > ${soon}`, set: sql`seen_at = ${now}` },
    { table: "gateways", where: sql`heartbeat_at > ${soon}`, set: sql`heartbeat_at = ${now}` },
    { table: "jobs", where: sql`cooling_since > ${soon}`, set: sql`cooling_since = ${now}` },
    { table: "jobs", where: sql`waiting_since > ${soon}`, set: sql`waiting_since = ${now}` },
    // The cutter works out when a job is really due.
    { table: "jobs", where: sql`due_at > ${soon}`, set: sql`due_at = ${now}` },
    { table: "backfills", where: sql`due_at > ${soon}`, set: sql`due_at = ${now}` },
    { table: "schedules", where: sql`due_at > ${soon} AND due_at > next_slot`, set: sql`due_at = ${now}` },
    {
      table: "webhook_calls",
      where: sql`created_at > ${soon} OR due_at > ${soon + HOUR}`,
      set: sql`due_at = ${now}`,
    },
  ];
}

/** A retry keeps its delay. A first attempt keeps its runAt, which the caller chose. */
async function* pullBackRetries(store: Store, now: number, soon: number): AsyncGenerator<void> {
  const delayed = sql`FROM tasks ${useIndex("tasks_in_queue")} WHERE queue = ${DELAYED_QUEUE}`;
  for await (const ids of pagesAbove(store.reader, delayed, "place", soon)) {
    const due = sql`${now} + available_at - updated_at`;
    await store.transact((tx) =>
      tx.run(sql`UPDATE tasks ${useIndex("PRIMARY")} SET place = ${due}, available_at = ${due}, updated_at = ${now}
        WHERE id IN ${ids} AND queue = ${DELAYED_QUEUE} AND attempt_count > 0 AND updated_at > ${soon}`),
    );
    yield;
  }
}

/** Only those that were published with no delay: a later time may be one that the caller chose. */
async function* pullBackMessages(store: Store, now: number, soon: number): AsyncGenerator<void> {
  const consumers = await store.reader.select(Job, sql`WHERE topic_id IS NOT NULL`, ["id", "appId"]);
  // Messages that wait for a topic's first consumer have no job.
  for (const job of [null, ...consumers]) {
    const waiting = sql`FROM deliveries ${useIndex("deliveries_to_take")} WHERE task_id = 0 AND job_id = ${job?.id ?? 0}`;
    for await (const ids of pagesAbove(store.reader, waiting, "available_at", soon)) {
      await store.transact(async (tx) => {
        const moved = await tx.run(sql`UPDATE deliveries ${useIndex("PRIMARY")} SET available_at = ${now}
          WHERE id IN ${ids} AND available_at = (SELECT created_at FROM messages WHERE id = deliveries.message_id)`);
        if (job && moved > 0) tx.ready(job.appId, job.id);
      });
      yield;
    }
    yield;
  }
}

/**
 * A lease, a retry or a cool-down that began while the clock was ahead would last until that time really comes.
 * This starts each from now. It yields after every small batch.
 */
export async function* pullBackWaits(store: Store): AsyncGenerator<void> {
  const now = store.clock.now();
  const soon = now + CLOCK_TOLERANCE;
  for (const { table, where, set } of corrections(now, soon)) {
    for await (const ids of pagesAbove(store.reader, sql`FROM ${raw(table)} WHERE (${where})`, "id", 0)) {
      const update = sql`UPDATE ${raw(table)} ${useIndex("PRIMARY")} SET ${set} WHERE id IN ${ids} AND (${where})`;
      await store.transact((tx) => tx.run(update));
      yield;
    }
  }
  yield* pullBackRetries(store, now, soon);
  yield* pullBackMessages(store, now, soon);
}
