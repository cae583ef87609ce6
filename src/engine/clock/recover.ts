import { sql } from "../../database/sql";
import { CLOCK_TOLERANCE } from "../../rules/time/clock";
import { MINUTE } from "../../rules/time/durations";
import { formatId } from "../../rules/input/ids";
import { groupBy } from "../../rules/values/lists";
import { quote } from "../../rules/input/refusal";
import type { Store } from "../store";
import { findJobsAhead, findSchedulesAhead } from "./cursors";
import { pullBackWaits } from "./waits";

export const CLOCK_CHECK = MINUTE;

/** Whether the latest changes are dated in the future, which shows a jump that this gateway was not there to see. */
async function changedInTheFuture({ reader, clock }: Store): Promise<boolean> {
  const latest = await reader.value(
    sql`SELECT MAX(at) FROM (SELECT at FROM event_batches ORDER BY id DESC LIMIT 1000) e`,
  );
  return (latest ?? 0) > clock.now() + CLOCK_TOLERANCE;
}

function describe([first, ...others]: { name: string }[]): string {
  const names = `${quote(first?.name ?? "")}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  return (
    `The clock was ahead, and has been set back. Schedules or jobs are silent until the time that it showed: ${names}. ` +
    "If the clock is right now, call rewindApp."
  );
}

/** Raises CLOCK_JUMPED for each app that has a cursor ahead, and resolves it once none is. */
async function* updateAlerts(store: Store, alerted: number[]): AsyncGenerator<void> {
  const now = store.clock.now();
  const found: { appId: number; name: string }[] = [];
  for (const find of [findSchedulesAhead, findJobsAhead]) {
    for await (const page of find(store.reader, now)) {
      found.push(...page.map(({ appId, name }) => ({ appId, name })));
      yield;
    }
  }
  const ahead = groupBy(found, (row) => row.appId);
  const raising = [...ahead].filter(([appId]) => !alerted.includes(appId));
  const resolving = alerted.filter((appId) => !ahead.has(appId));
  if (raising.length + resolving.length === 0) return;
  await store.transact((tx) => {
    for (const appId of resolving) tx.recovered.add(formatId("app", appId));
    for (const [appId, rows] of raising) {
      const id = formatId("app", appId);
      tx.incidents.push({ appId, kind: "CLOCK_JUMPED", ownerId: id, subjectId: id, message: describe(rows) });
    }
    return Promise.resolve();
  });
}

/** Gives the passes that put right, or tell of, what a clock that was ahead has left behind. Most find nothing to do. */
export function clockRecovery(store: Store): () => AsyncGenerator<void> {
  let starting = true;
  return async function* () {
    const { availability } = store.db;
    // The second pass is for what other gateways wrote before they noticed.
    const jumped = availability.sinceClockJump < 2 * CLOCK_CHECK || (starting && (await changedInTheFuture(store)));
    const alerted = await store.reader.values(
      sql`SELECT app_id FROM alerts WHERE resolved_at IS NULL AND kind = 'CLOCK_JUMPED'`,
    );
    if (jumped) {
      await availability.confirm();
      yield* pullBackWaits(store);
    }
    if (jumped || starting || alerted.length > 0) yield* updateAlerts(store, alerted);
    starting = false;
  };
}
