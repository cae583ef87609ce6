import { build } from "../../database/session";
import { sql } from "../../database/sql";
import { Job, Plan, Schedule, StepLink } from "../../entities";
import { byId, byName, distinct, idsOf } from "../../rules/values/lists";
import { badInput, quote } from "../../rules/input/refusal";
import type { StepDefinition } from "../../rules/steps/routing";
import { checkSteps, stepField, type StepDraft } from "../../rules/steps/drafts";
import { forEachDefinition, LIVING } from "../definitions/definitions";
import type { Tx } from "../tx";
import { Groups } from "./groups";

/** A schedule, and the steps that it is to have. */
export interface PlanDraft {
  schedule: Schedule;
  steps: StepDraft[];
}

/** Each schedule's present steps by its id, as a caller would write them. */
export async function currentSteps(tx: Tx, schedules: Schedule[]): Promise<Map<number, StepDraft[]>> {
  const planIds = schedules.map((schedule) => schedule.planId);
  const plans = await tx.byIds(Plan, planIds, ["scheduleId", "steps"]);
  const steps = plans.flatMap((plan) => plan.steps);
  const [jobIds, childIds] = [steps.map((step) => step.jobId), steps.map((step) => step.scheduleId)];
  const jobs = byId(await tx.byIds(Job, jobIds, ["id", "name"]));
  const children = byId(await tx.byIds(Schedule, childIds, ["id", "name"]));
  const draftOf = ({ jobId, scheduleId, ...step }: StepDefinition) => ({
    ...step,
    job: jobs.get(jobId ?? 0)?.name,
    schedule: children.get(scheduleId ?? 0)?.name,
  });
  return new Map(plans.map((plan) => [plan.scheduleId, plan.steps.map(draftOf)]));
}

/** The living jobs and schedules that the steps name, by name. */
async function findTargets(tx: Tx, appId: number, steps: StepDraft[]) {
  const named = (names: (string | null | undefined)[]) =>
    sql`WHERE app_id = ${appId} AND name IN ${distinct(names)} AND ${LIVING}`;
  return {
    jobs: byName(await tx.select(Job, named(steps.map((step) => step.job)), ["id", "name", "mode"])),
    children: byName(await tx.select(Schedule, named(steps.map((step) => step.schedule)), ["id", "name"])),
  };
}

function resolveSteps(
  drafts: StepDraft[],
  { jobs, children }: Awaited<ReturnType<typeof findTargets>>,
): StepDefinition[] {
  return drafts.map((step) => {
    const job = jobs.get(step.job ?? "");
    const child = children.get(step.schedule ?? "");
    if (!job && !child) {
      const kind = step.job == null ? "schedule" : "job";
      throw badInput(
        stepField(step, kind),
        `the app has no ${kind} ${quote(step[kind] ?? "")}. Create it first, or check the name.`,
      );
    }
    if (job?.mode === "DATA" || job?.mode === "MESSAGE") {
      throw badInput(
        stepField(step, "job"),
        `${quote(job.name)} is a ${job.mode} job. A step runs a MANUAL or TIME job.`,
      );
    }
    const {
      name,
      params = null,
      next = null,
      onError = null,
      needs,
      priority = null,
      maxRetries = null,
      retryDelaySeconds = null,
    } = step;
    return {
      name,
      jobId: job?.id ?? null,
      scheduleId: child?.id ?? null,
      params,
      next,
      onError,
      needs: distinct(needs ?? []),
      priority,
      maxRetries,
      retryDelaySeconds,
    };
  });
}

export async function unlinkSteps(tx: Tx, scheduleIds: number[]): Promise<void> {
  if (scheduleIds.length > 0)
    await tx.delete(StepLink, await tx.values(sql`SELECT id FROM step_links WHERE schedule_id IN ${scheduleIds}`));
}

const linksOf = ({ scheduleId, steps }: Plan) => [
  ...distinct(steps.map((step) => step.jobId)).map((jobId) => build(StepLink, { scheduleId, jobId })),
  ...distinct(steps.map((step) => step.scheduleId)).map((childId) => build(StepLink, { scheduleId, childId })),
];

/** Checks the steps, and stores them as the plans that the schedules' next runs follow. The app is locked. */
export async function savePlans(tx: Tx, appId: number, drafts: PlanDraft[], list: string | null): Promise<void> {
  const named = drafts.map((draft) => ({ ...draft, name: draft.schedule.name }));
  await forEachDefinition(list, named, ({ schedule, steps }) => checkSteps(schedule.execution, steps));
  await unlinkSteps(tx, idsOf(drafts.map(({ schedule }) => schedule)));
  const allSteps = drafts.flatMap(({ steps }) => steps);
  const targets = await findTargets(tx, appId, allSteps);
  const groups = targets.children.size > 0 ? await Groups.read(tx, appId) : null;
  const plans = await forEachDefinition(list, named, ({ schedule, steps: given }) => {
    const steps = resolveSteps(given, targets);
    groups?.add(schedule, steps);
    const {
      id: scheduleId,
      execution,
      maxParallel,
      priority,
      stepMaxRetries,
      stepRetryDelaySeconds,
      timezone,
    } = schedule;
    return build(Plan, {
      scheduleId,
      execution,
      maxParallel,
      priority,
      stepMaxRetries,
      stepRetryDelaySeconds,
      timezone,
      steps,
    });
  });
  await tx.insert(Plan, plans);
  await tx.insert(StepLink, plans.flatMap(linksOf));
  for (const [at, { schedule }] of drafts.entries()) schedule.planId = plans[at]?.id ?? 0;
}
