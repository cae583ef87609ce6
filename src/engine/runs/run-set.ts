import { sql } from "../../database/sql";
import { Plan, Run, Schedule, Visit } from "../../entities";
import type { RunState } from "../../rules/states/enums";
import { distinct, groupBy, idsOf, required } from "../../rules/values/lists";
import { runMayMove } from "../../rules/states/transitions";
import type { Tx } from "../tx";

/** A run with all that deciding its next move needs. */
export interface LoadedRun {
  /** Its params may be Unread until it starts a step. */
  run: Run;
  plan: Plan;
  schedule: Schedule;
  /** Oldest first. */
  visits: Visit[];
  /** How often in a row it has started steps, with no worker in between. */
  rounds: number;
}

/** About how many visits a run has. */
export const visitsIn = (run: Pick<Run, "visitCount" | "finishCount">): number =>
  Math.max(run.visitCount, run.finishCount);

const RUN_COLUMNS = [
  "state",
  "reason",
  "startedAt",
  "endedAt",
  "hadErrors",
  "error",
  "stepFailure",
  "atStep",
  "admitted",
  "visitCount",
  "finishCount",
  "overdueAt",
  "deferredAt",
  "rounds",
] as const;
const VISIT_COLUMNS = [
  "state",
  "taskId",
  "childRunId",
  "nextStep",
  "isEnd",
  "finishedBefore",
  "finishNumber",
  "outputBytes",
] as const;
const SCHEDULE_COLUMNS = ["lastActiveAt", "runCount", "lastRunNumber", "lastRunId"] as const;

/**
 * The runs that one transaction works on. A schedule's row is the lock for all of its runs: nothing is read for a
 * decision before it is held, so two gateways that finish a run's last two steps see each other's work.
 * Changes gather in memory, and `flush` writes each kind in one statement.
 */
export class RunSet {
  /** Runs that may have a step to start, or an end to reach. */
  readonly restless = new Set<LoadedRun>();
  /** Schedules whose waiting runs may be free to start. */
  readonly unblocked = new Set<Schedule>();

  private readonly schedules = new Map<number, Schedule>();
  private readonly plans = new Map<number, Plan>();
  private readonly runs = new Map<number, LoadedRun>();
  /** Each changed run, and the state that its row has. */
  private readonly changedRuns = new Map<Run, RunState>();
  private readonly changedVisits = new Set<Visit>();
  private readonly changedSchedules = new Set<Schedule>();

  /** `locked` are schedules that the transaction holds already. */
  constructor(
    readonly tx: Tx,
    locked: readonly Schedule[] = [],
  ) {
    for (const schedule of locked) this.schedules.set(schedule.id, schedule);
  }

  static async open(tx: Tx, runIds: Iterable<number | null>): Promise<RunSet> {
    const runs = new RunSet(tx);
    await runs.load(distinct(runIds));
    return runs;
  }

  get(id: number): LoadedRun {
    return required(this.runs, id);
  }

  find(id: number | null): LoadedRun | undefined {
    return id === null ? undefined : this.runs.get(id);
  }

  async lockSchedules(ids: readonly number[]): Promise<Map<number, Schedule>> {
    for (const schedule of await this.tx.lock(
      Schedule,
      ids.filter((id) => !this.schedules.has(id)),
    ))
      this.schedules.set(schedule.id, schedule);
    return this.schedules;
  }

  async loadPlans(ids: readonly number[]): Promise<Map<number, Plan>> {
    for (const plan of await this.tx.byIds(
      Plan,
      ids.filter((id) => !this.plans.has(id)),
    ))
      this.plans.set(plan.id, plan);
    return this.plans;
  }

  /** Loads the runs that exist, and the runs above them. The roots' schedules are locked first, as a group locks them. */
  async load(ids: readonly number[]): Promise<LoadedRun[]> {
    const { tx } = this;
    const isNew = (id: number) => !this.runs.has(id);
    const heads = await tx.byIds(Run, ids.filter(isNew), ["id", "scheduleId", "ancestors"]);
    if (heads.length > 0) {
      heads.push(
        ...(await tx.byIds(Run, heads.flatMap((head) => head.ancestors).filter(isNew), [
          "id",
          "scheduleId",
          "ancestors",
        ])),
      );
      await this.lockSchedules(heads.filter((head) => head.ancestors.length === 0).map((head) => head.scheduleId));
      await this.lockSchedules(heads.map((head) => head.scheduleId));
      const runs = await tx.lazy.byIds(Run, idsOf(heads));
      tx.meter.expect(runs.reduce((sum, run) => sum + visitsIn(run), 0));
      await tx.fill(Run, runs, ["error", "stepFailure"]);
      await this.loadPlans(runs.map((run) => run.planId));
      const visits = groupBy(await tx.select(Visit, sql`WHERE run_id IN ${idsOf(runs)}`), (visit) => visit.runId);
      for (const run of runs)
        this.add(
          run,
          visits.get(run.id)?.sort((a, b) => a.id - b.id),
        );
    }
    return ids.flatMap((id) => this.runs.get(id) ?? []);
  }

  /** Its schedule is locked and its plan loaded. */
  add(run: Run, visits: Visit[] = []): LoadedRun {
    const loaded = {
      run,
      visits,
      rounds: 0,
      plan: required(this.plans, run.planId),
      schedule: required(this.schedules, run.scheduleId),
    };
    this.runs.set(run.id, loaded);
    return loaded;
  }

  /** Returns the run, which the next flush will write. */
  edit({ run }: LoadedRun): Run {
    if (!this.changedRuns.has(run)) this.changedRuns.set(run, run.state);
    return run;
  }

  editVisit(visit: Visit): Visit {
    this.changedVisits.add(visit);
    return visit;
  }

  editSchedule(schedule: Schedule): Schedule {
    this.changedSchedules.add(schedule);
    return Object.assign(schedule, { lastActiveAt: this.tx.now });
  }

  private lineageOf(loaded: LoadedRun): LoadedRun[] {
    return [...loaded.run.ancestors.map((id) => this.get(id)), loaded];
  }

  /** Leaves the rest of a run's steps to a later transaction. */
  defer(loaded: LoadedRun): void {
    this.edit(loaded).deferredAt = this.tx.now;
    for (const each of this.lineageOf(loaded)) this.edit(each).rounds = each.rounds;
    this.tx.due("advance", this.tx.now);
  }

  /** Goes on with a run that was deferred. */
  takeUp(loaded: LoadedRun): void {
    if (loaded.run.deferredAt === null) return;
    this.edit(loaded).deferredAt = null;
    for (const each of this.lineageOf(loaded)) each.rounds = each.run.rounds ?? 0;
    this.restless.add(loaded);
  }

  /** Every change of a run's state goes through here. */
  move(loaded: LoadedRun, to: RunState, reason: string | null = null): Run {
    const run = this.edit(loaded);
    const from = run.state;
    if (!runMayMove(from, to)) throw new Error(`Run ${run.id} cannot go from ${from} to ${to}`);
    Object.assign(run, { state: to, reason, error: null });
    this.editSchedule(loaded.schedule);
    this.announce(run, from);
    return run;
  }

  announce({ id, appId, scheduleId, state }: Run, previousState: RunState | null, visit?: Visit): void {
    this.tx.events.add(id, {
      type: "run",
      appId,
      scheduleId,
      state,
      previousState,
      step: visit?.step ?? null,
      stepState: visit?.state ?? null,
    });
  }

  async flush(): Promise<void> {
    const { tx } = this;
    const visits = [...this.changedVisits];
    await tx.update(
      Run,
      [...this.changedRuns.keys()],
      RUN_COLUMNS,
      sql`state IN ${distinct(this.changedRuns.values())}`,
    );
    await tx.update(
      Visit,
      visits.filter((visit) => visit.id),
      VISIT_COLUMNS,
    );
    await tx.insert(
      Visit,
      visits.filter((visit) => !visit.id),
    );
    this.changedRuns.clear();
    this.changedVisits.clear();
  }

  /** Nothing reads these columns back within the transaction, so they are written once, at its end. */
  async flushSchedules(): Promise<void> {
    await this.tx.update(Schedule, [...this.changedSchedules], SCHEDULE_COLUMNS);
    this.changedSchedules.clear();
  }
}
