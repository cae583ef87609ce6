import { failure, type Job, type Schedule, type Visit } from "../../../entities";
import {
  badInput,
  fillTemplates,
  quote,
  stepField,
  type Json,
  type StepDefinition,
  type StepDraft,
} from "../../../rules";
import type { Tx } from "../../transaction/tx";
import type { LoadedRun, RunSet } from "../run-set";
import { finishVisit } from "../visits";

export interface Start {
  loaded: LoadedRun;
  step: StepDefinition;
}

/** A step that has begun, and its visit, which is ACTIVE. */
export interface Arrival extends Start {
  visit: Readonly<Visit>;
}

/** The living jobs and schedules that some drafts name, by name. */
export interface Targets {
  job: Map<string, Pick<Job, "id" | "name" | "mode">>;
  schedule: Map<string, Pick<Schedule, "id">>;
}

/** All that differs between kinds of step. Routing, visits, events and budgets are the same for all. */
export interface StepKind {
  /** The field that makes a draft one of this kind. */
  field: keyof StepDraft;
  /** The same for a plan's step. */
  stored: keyof StepDefinition;

  /** Completes "a step runs …". */
  noun: string;
  /** Refuses settings that this kind does not take. */
  check?(draft: StepDraft): void;
  /** What a plan stores for the draft, besides the settings that all steps have. */
  resolve(draft: StepDraft, targets: Targets): Partial<StepDefinition>;

  /** Reads what it takes to weigh these steps. */
  starter(runs: RunSet, steps: StepDefinition[]): Promise<Starter>;
  /** Stops what has been started for these visits. It is given those of every kind. */
  cancel?(tx: Tx, visits: Visit[]): Promise<unknown>;
}

export interface Starter {
  /** The size of what starting the step reads and copies, besides params. */
  bytesOf(step: StepDefinition): number;
  /** Reads the rest for the steps that fit the budget, before any has a visit. Gives the way to start them. */
  prepare(starts: Start[]): Promise<(arrivals: Arrival[]) => Promise<void>>;
}

export function targetOf<Field extends keyof Targets>(draft: StepDraft, field: Field, targets: Targets) {
  const target = targets[field].get(draft[field] ?? "") as ReturnType<Targets[Field]["get"]>;
  if (target) return target;
  throw badInput(
    stepField(draft, field),
    `the app has no ${field} ${quote(draft[field] ?? "")}. Create it first, or check the name.`,
  );
}

export function failToStart(runs: RunSet, { loaded, visit }: Arrival, why: string): void {
  finishVisit(runs, loaded, visit, { state: "FAILED", error: failure("NOT_STARTED", `It could not start: ${why}.`) });
}

/** Fills the templates for the run's slot. */
export const fillFor = ({ run, plan }: LoadedRun, value: Json): Json =>
  fillTemplates(value, { start: run.scheduledFor, end: run.scheduledFor }, plan.timezone);
