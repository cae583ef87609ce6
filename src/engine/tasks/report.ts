import type { Failure } from "../../entities";
import type { ReportOutcome, ReportStatus, TaskState } from "../../rules/states/enums";
import { checkJson, type Json } from "../../rules/values/json";
import { LIMITS } from "../../rules/limits/limits";
import { distinct } from "../../rules/values/lists";
import { Refusal } from "../../rules/input/refusal";
import { cutOptional, cutText } from "../../rules/values/text";
import type { Caller } from "../access/caller";
import { appIdsByName } from "../access/lookup";
import { RunSet } from "../runs/run-set";
import { checkNextStep } from "../runs/visits";
import type { Store } from "../store";
import { addressMessages, publish, type MessageDraft, type Parcel } from "../topics/publish";
import type { Tx } from "../tx";
import type { Ending } from "./endings";
import { finishAttempts } from "./finish";
import { findAttempts, lockLeases, reportedAmong, type AttemptHead, type Lease } from "./leases";

export interface Report {
  token: string;
  outcome: ReportOutcome;
  output?: Json;
  error?: { code?: string | null; message: string; stack?: string | null } | null;
  retryable?: boolean | null;
  retryAt?: number | null;
  itemsTotal?: number | null;
  itemsSucceeded?: number | null;
  lastKey?: string | null;
  note?: string | null;
  nextStep?: string | null;
  publish?: MessageDraft[] | null;
}

export interface ReportCall {
  caller: Caller;
  reports: Report[];
}

export interface ReportResult {
  status: ReportStatus;
  taskState: TaskState | null;
  message: string | null;
}

function failureOf({ error }: Report): Failure {
  return {
    code: cutOptional(error?.code, LIMITS.keyLength),
    message: cutText(error?.message ?? "The worker gave no reason.", LIMITS.errorMessageBytes),
    stack: cutOptional(error?.stack, LIMITS.stackBytes),
  };
}

function endingOf(lease: Lease, report: Report): Ending {
  const { outcome } = report;
  const worked = outcome === "SUCCEEDED" || outcome === "FAILED";
  const itemsTotal = Math.max(report.itemsTotal ?? (worked ? lease.task.messageCount || 1 : 0), 0);
  return {
    lease,
    outcome,
    reported: true,
    retryable: report.retryable,
    retryAt: report.retryAt,
    error: outcome === "FAILED" ? failureOf(report) : null,
    itemsTotal,
    itemsSucceeded: Math.max(report.itemsSucceeded ?? (outcome === "SUCCEEDED" ? itemsTotal : 0), 0),
    lastKey: cutOptional(report.lastKey, LIMITS.keyLength),
    note: cutOptional(report.note, LIMITS.errorMessageBytes),
  };
}

/** A report is never refused for its contents, or its worker would have nowhere to go with it. */
function failForGood(ending: Ending, refusal: unknown): string {
  if (!(refusal instanceof Refusal)) throw refusal;
  const error = {
    code: refusal.code,
    message: `The report could not be taken as sent. ${refusal.message}`,
    stack: null,
  };
  Object.assign(ending, {
    outcome: "FAILED",
    retryable: false,
    error,
    itemsSucceeded: 0,
    output: null,
    nextStep: null,
  });
  return error.message;
}

function refusedResult(attempt: AttemptHead | undefined, reported: Set<number>): ReportResult {
  if (attempt && reported.has(attempt.id))
    return { status: "DUPLICATE", taskState: null, message: "This token has been reported before." };
  return { status: "STALE", taskState: null, message: "This lease was lost, timed out, cancelled or never issued." };
}

async function takeReports(tx: Tx, sent: { caller: Caller; report: Report; token: string }[]): Promise<ReportResult[]> {
  const attempts = await findAttempts(tx, sent);
  const known = distinct(attempts);
  const runs = await RunSet.open(
    tx,
    known.map((attempt) => (attempt.outcome === null ? attempt.runId : null)),
  );
  const leases = new Map((await lockLeases(tx, known)).map((lease) => [lease.attempt, lease]));
  const reported = await reportedAmong(
    tx,
    known.filter((attempt) => !leases.has(attempt)),
  );
  const appIds = await appIdsByName(
    tx,
    distinct(sent.flatMap(({ report }) => report.publish?.map((message) => message.app) ?? [])),
  );

  const endings: Ending[] = [];
  const parcels: Parcel[][] = [];
  const verdicts = sent.map(({ caller, report }, at) => {
    const attempt = attempts[at];
    const lease = attempt && !reported.has(attempt.id) ? leases.get(attempt) : undefined;
    if (!lease) return refusedResult(attempt, reported);
    reported.add(lease.attempt.id);
    const ending = endingOf(lease, report);
    endings.push(ending);
    const { task } = lease;
    try {
      ending.outputBytes = checkJson("output", report.output);
      ending.output = report.output;
      if (report.outcome !== "SUCCEEDED") {
        return { task, message: report.publish?.length ? "publish was ignored: only a success publishes." : null };
      }
      if (report.nextStep != null) ending.nextStep = checkNextStep(runs, task.runId, report.nextStep);
      if (report.publish) {
        const sender = { caller, appId: task.appId, producerId: task.jobId, traceId: task.traceId ?? caller.traceId };
        parcels.push(addressMessages("publish", report.publish, sender, appIds, tx.now));
      }
      return { task, message: null };
    } catch (refusal) {
      return { task, message: failForGood(ending, refusal) };
    }
  });

  await publish(tx, parcels.flat());
  await finishAttempts(runs, endings);
  return verdicts.map((verdict): ReportResult =>
    "task" in verdict ? { status: "ACCEPTED", taskState: verdict.task.state, message: verdict.message } : verdict,
  );
}

/** Calls that share a transaction fail as one if they are too much for it, and the merger then sends them apart. */
export async function reportTasks(store: Store, calls: ReportCall[]): Promise<ReportResult[][]> {
  const sent = calls.flatMap(({ caller, reports }) =>
    reports.map((report) => ({ caller, report, token: report.token })),
  );
  const results =
    calls.length > 1
      ? await store.transact((tx) => takeReports(tx, sent), { divisible: true })
      : (await store.inParts(sent, takeReports)).flat();
  return calls.map(({ reports }) => results.splice(0, reports.length));
}
