import { actOnEach, type Outcome } from "./each";
import { counted, printResult } from "./output";
import { type Flags, Session } from "../api/session";
import { type InApp, read, readId, scopeOf, type Target } from "./targets";
import { type PeriodFlags, periodOf } from "./times";

export interface SelectionFlags extends Flags, PeriodFlags {
  job?: string;
  backfill?: string;
  state?: string[];
}

type Verb = keyof typeof VERBS;

const VERBS = {
  retry: { past: "Retried", kinds: ["run", "task"], states: ["FAILED"], only: "a finished task can be retried" },
  cancel: {
    past: "Cancelled",
    kinds: ["run", "task", "backfill"],
    states: ["PENDING", "RUNNING"],
    only: "an open task, or a window that failed or expired, can be cancelled",
  },
} as const;

async function actOnOne(session: Session, verb: Verb, target: Target): Promise<Outcome> {
  const { kind, id } = target;
  const line = `${VERBS[verb].past} ${id}.`;
  if (kind !== "task") {
    const field = kind === "run" ? `${verb}Run(id: $id) { id state }` : "cancelBackfill(id: $id) { id cancelled }";
    return { node: await session.mutate(`mutation ($id: ID!) { ${field} }`, { id }), line };
  }
  const { run } = await read<{ run: { id: string } | null }>(session, target, "run { id }");
  if (verb === "retry" && run) throw new Error(`${id} is a step of ${run.id}. Use \`tickgate retry ${run.id}\`.`);
  const mutation = `mutation ($id: ID!) { ${verb}Tasks(ids: [$id]) { count } }`;
  const { count } = await session.mutate<{ count: number }>(mutation, { id });
  const node = await read<{ state: string }>(session, target, "id state");
  // As with a run, cancelling twice is no fault.
  if (count > 0 || (verb === "cancel" && node.state === "CANCELLED")) return { node, line };
  throw new Error(`${id} is ${node.state}. Only ${VERBS[verb].only}.`);
}

async function filterOf(session: Session, verb: Verb, flags: SelectionFlags) {
  const filter = { ...periodOf(flags), states: flags.state ?? VERBS[verb].states, ...(await scopeOf(session, flags)) };
  if (flags.backfill === undefined) return filter;
  const { job } = await read<{ job: InApp }>(session, readId(flags.backfill, ["backfill"]), "job { app { name } }");
  return { ...filter, app: filter.app ?? job.app.name, backfillId: flags.backfill };
}

async function actOnMatches(session: Session, verb: Verb, flags: SelectionFlags): Promise<void> {
  const filter = await filterOf(session, verb, flags);
  const mutation = `mutation ($filter: BulkTaskFilter, $after: String) {
    ${verb}Tasks(filter: $filter, after: $after) { count next } }`;
  let count = 0;
  let after: string | null = null;
  do {
    const result: { count: number; next: string | null } = await session.mutate(mutation, { filter, after });
    count += result.count;
    after = result.next;
  } while (after !== null);
  printResult(flags, { count }, `${VERBS[verb].past} ${counted(count, "task")}.`);
}

export async function retryOrCancel(verb: Verb, ids: string[], flags: SelectionFlags): Promise<void> {
  const filter = (["job", "backfill", "app", "state", "since", "until"] as const).find((flag) => flag in flags);
  if (ids.length > 0 && filter) throw new Error(`--${filter} picks tasks by a filter. Give that or ids, not both.`);
  if (ids.length === 0 && flags.job === undefined && flags.backfill === undefined)
    throw new Error(`Say what to ${verb}: give ids such as run_42, or --job or --backfill.`);
  const targets = ids.map((id) => readId<Target["kind"]>(id, VERBS[verb].kinds));
  const session = new Session(flags);
  if (ids.length === 0) return actOnMatches(session, verb, flags);
  await actOnEach(targets, flags, (target) => actOnOne(session, verb, target));
}
