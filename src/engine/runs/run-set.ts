import { build, readVisitsOfRuns, type Property, type Reader } from "../../database";
import { Plan, Run, Schedule, Visit } from "../../entities";
import { distinct, groupBy, idsOf, pluck, required, runMayMove, type RunState, type StepState } from "../../rules";
import type { Tx } from "../transaction/tx";
import { Changes } from "./changes";

/** A run with all that deciding its next step needs. Only its RunSet changes the run and its visits. */
export interface LoadedRun {
  /** Its params may be Unread until it starts a step. */
  readonly run: Readonly<Run>;
  readonly plan: Plan;
  readonly schedule: Schedule;
  /** Oldest first. */
  readonly visits: readonly Readonly<Visit>[];
  /** How often in a row it has started steps, with no worker in between. */
  rounds: number;
}

/** What a RunSet starts with: runs to load, and schedules that the transaction has locked already. */
export interface RunSelection {
  ids?: (number | null)[];
  schedules?: readonly Schedule[];
  /** Other columns of those schedules that the work sets, to be written in the same statement. */
  alsoSave?: readonly Property<Schedule>[];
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

type RunValues = Partial<Pick<Run, Exclude<(typeof RUN_COLUMNS)[number], "state">>>;
type VisitValues = Partial<Pick<Visit, Exclude<(typeof VISIT_COLUMNS)[number], "state">>>;

/**
 * The runs that one transaction works on. A schedule's row is the lock for all of its runs: nothing is read for a
 * decision before it is held, so two gateways that finish a run's last two steps see each other's work.
 * Every change goes through a method here, which notes what has to be written, announced and advanced.
 */
export class RunSet {
  private readonly schedules = new Map<number, Schedule>();
  private readonly plans = new Map<number, Plan>();
  private readonly runs = new Map<number, LoadedRun>();
  private readonly changedRuns = new Changes(Run, RUN_COLUMNS);
  /** Each changed run, and the state that its row has. */
  private readonly storedStates = new Map<Run, RunState>();
  private readonly changedVisits = new Changes(Visit, VISIT_COLUMNS);
  private readonly newVisits: Visit[] = [];
  private readonly changedSchedules = new Set<Schedule>();
  private readonly toAdvance = new Set<LoadedRun>();
  private readonly toAdmit = new Set<Schedule>();
  private hasOpened = false;
  /** How many steps have been started at once below each root run. */
  readonly startedBelow = new Map<number, number>();

  private constructor(readonly tx: Tx) {}

  /** For `withRuns`, which also advances them. */
  static async during<T>(
    tx: Tx,
    { ids = [], schedules = [], alsoSave = [] }: RunSelection,
    work: (runs: RunSet) => Promise<T>,
  ): Promise<T> {
    const runs = new RunSet(tx);
    const given = new Set(schedules);
    for (const schedule of schedules) runs.schedules.set(schedule.id, schedule);
    await runs.load(distinct(ids));
    runs.hasOpened = true;
    const result = await work(runs);
    await runs.save();
    // Nothing reads these columns back within the transaction, so they are written once.
    const changed = distinct([...(alsoSave.length > 0 ? schedules : []), ...runs.changedSchedules]);
    const others = changed.filter((one) => !given.has(one));
    await tx.update(Schedule, changed.filter((one) => given.has(one)), [...SCHEDULE_COLUMNS, ...alsoSave]);
    await tx.update(Schedule, others, SCHEDULE_COLUMNS);
    return result;
  }

  get(id: number): LoadedRun {
    return required(this.runs, id);
  }

  find(id: number | null): LoadedRun | undefined {
    return id === null ? undefined : this.runs.get(id);
  }

  /** For a query that has to see the runs as they are now. */
  async query<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    await this.save();
    return read(this.tx);
  }

  async lockSchedules(ids: readonly number[]): Promise<Map<number, Schedule>> {
    const missing = ids.filter((id) => !this.schedules.has(id));
    // The one exception to the lock order: a run reaches its children's schedules only as it advances.
    if (this.hasOpened) this.tx.locks.allow(Schedule, missing);
    for (const schedule of await this.tx.lock(Schedule, missing)) this.schedules.set(schedule.id, schedule);
    return this.schedules;
  }

  async loadPlans(ids: readonly number[]): Promise<Map<number, Plan>> {
    const missing = ids.filter((id) => !this.plans.has(id));
    for (const plan of await this.tx.byIds(Plan, missing)) this.plans.set(plan.id, plan);
    return this.plans;
  }

  /** Loads the runs that exist, and the runs above them. The roots' schedules are locked first, as a group locks them. */
  async load(ids: readonly number[]): Promise<LoadedRun[]> {
    const { tx } = this;
    const readHeads = (some: readonly number[]) =>
      tx.byIds(
        Run,
        some.filter((id) => !this.runs.has(id)),
        ["id", "scheduleId", "ancestors"],
      );
    const heads = await readHeads(ids);
    if (heads.length > 0) {
      heads.push(...(await readHeads(heads.flatMap((head) => head.ancestors))));
      await this.lockSchedules(heads.filter((head) => head.ancestors.length === 0).map((head) => head.scheduleId));
      await this.lockSchedules(pluck(heads, "scheduleId"));
      const runs = await tx.lazy.byIds(Run, idsOf(heads));
      tx.meter.expect(runs.reduce((sum, run) => sum + visitsIn(run), 0));
      await tx.fill(Run, runs, ["error", "stepFailure"]);
      await this.loadPlans(pluck(runs, "planId"));
      const visits = groupBy(await readVisitsOfRuns(tx, idsOf(runs)), (visit) => visit.runId);
      for (const run of runs) this.remember(run, visits.get(run.id));
    }
    return ids.flatMap((id) => this.runs.get(id) ?? []);
  }

  private remember(run: Run, visits: Visit[] = []): LoadedRun {
    const [plan, schedule] = [required(this.plans, run.planId), required(this.schedules, run.scheduleId)];
    const loaded = { run, visits, plan, schedule, rounds: 0 };
    this.runs.set(run.id, loaded);
    return loaded;
  }

  /** Numbers and stores new runs, QUEUED or SKIPPED. Their schedules are locked, and their plans loaded. */
  async add(rows: Run[]): Promise<LoadedRun[]> {
    for (const run of rows) run.number = ++required(this.schedules, run.scheduleId).lastRunNumber;
    return (await this.tx.insert(Run, rows)).map((run) => {
      const loaded = this.remember(run);
      loaded.schedule.lastRunId = run.id;
      if (run.state !== "SKIPPED") loaded.schedule.runCount++;
      this.noteState(loaded, null);
      return loaded;
    });
  }

  update({ run }: LoadedRun, values: RunValues): void {
    if (!this.storedStates.has(run)) this.storedStates.set(run, run.state);
    this.changedRuns.set(run, values);
  }

  /** A run's reason and error belong to its state, so they are cleared unless `values` has them. */
  changeState(loaded: LoadedRun, state: RunState, values: RunValues = {}): void {
    const { id, state: from } = loaded.run;
    if (!runMayMove(from, state)) throw new Error(`Run ${id} cannot go from ${from} to ${state}`);
    this.update(loaded, { reason: null, error: null, ...values });
    this.changedRuns.set(loaded.run, { state });
    this.noteState(loaded, from);
  }

  private noteState(loaded: LoadedRun, from: RunState | null): void {
    const { run, schedule } = loaded;
    schedule.lastActiveAt = this.tx.now;
    this.changedSchedules.add(schedule);
    if (run.state === "RUNNING") this.toAdvance.add(loaded);
    else if (run.state !== "SUSPENDED" && run.state !== "SKIPPED") this.toAdmit.add(schedule);
    this.announce(run, from);
  }

  /** It is announced when it first changes state. */
  addVisit({ run, visits }: LoadedRun, values: Partial<Visit>): Readonly<Visit> {
    const visit = build(Visit, { runId: run.id, ...values });
    (visits as Visit[]).push(visit);
    this.newVisits.push(visit);
    return visit;
  }

  updateVisit(visit: Visit, values: VisitValues): void {
    this.changedVisits.set(visit, values);
  }

  changeVisitState(loaded: LoadedRun, visit: Visit, state: StepState, values: VisitValues = {}): void {
    this.restoreVisit(visit, state, values);
    if (state !== "WAITING" && state !== "ACTIVE") this.toAdvance.add(loaded);
    this.announce(loaded.run, loaded.run.state, visit);
  }

  /** Gives a reopened visit back the state that it had ended in, which is no news. */
  restoreVisit(visit: Visit, state: StepState, values: VisitValues): void {
    this.changedVisits.set(visit, { state, ...values });
  }

  /** Leaves the rest of a run's steps to a later transaction. */
  defer(loaded: LoadedRun): void {
    this.update(loaded, { deferredAt: this.tx.now });
    for (const each of this.lineageOf(loaded)) this.update(each, { rounds: each.rounds });
    this.tx.wakeDuty("advance");
  }

  /** Goes on with a run that was deferred. */
  takeUp(loaded: LoadedRun): void {
    if (loaded.run.deferredAt === null) return;
    this.update(loaded, { deferredAt: null });
    for (const each of this.lineageOf(loaded)) each.rounds = each.run.rounds ?? 0;
    this.toAdvance.add(loaded);
  }

  /** The runs above it, root first, and itself. */
  lineageOf(loaded: LoadedRun): LoadedRun[] {
    return [...loaded.run.ancestors.map((id) => this.get(id)), loaded];
  }

  /** An edit of a schedule's overlap policy may free the runs that wait. */
  noteEdit(schedule: Schedule): void {
    this.toAdmit.add(schedule);
  }

  get isAtRest(): boolean {
    return this.toAdvance.size + this.toAdmit.size === 0;
  }

  /** The schedules whose waiting runs may have become free to start. */
  takeSchedulesToAdmit(): Schedule[] {
    const schedules = [...this.toAdmit];
    this.toAdmit.clear();
    return schedules;
  }

  /** Deepest first: a child that ends now finishes its parent's step, which the parent must know before it chooses. */
  *takeRunsToAdvance(): Generator<LoadedRun> {
    const deepest = [...this.toAdvance].reduce((most, { run }) => Math.max(most, run.ancestors.length), 0);
    for (let depth = deepest; depth >= 0; depth--) {
      for (const loaded of this.toAdvance)
        if (loaded.run.ancestors.length === depth && this.toAdvance.delete(loaded)) yield loaded;
    }
  }

  private announce({ id, appId, scheduleId, state }: Run, previousState: RunState | null, visit?: Visit): void {
    const [step, stepState] = [visit?.step ?? null, visit?.state ?? null];
    this.tx.announce(id, { type: "run", appId, scheduleId, state, previousState, step, stepState });
  }

  private async save(): Promise<void> {
    await this.changedRuns.save(this.tx, ["state", distinct(this.storedStates.values())]);
    this.storedStates.clear();
    await this.changedVisits.save(this.tx);
    await this.tx.insert(Visit, this.newVisits.splice(0));
  }
}
