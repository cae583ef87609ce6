import { messageOf } from "../../worker/client/request-error";
import { Session } from "../api/session";
import { subscribe } from "../api/subscription";
import { plainLine, print, remark } from "../text/terminal";

interface Event {
  cursor: string;
  at: string;
  state: string;
}

interface RunEvent extends Event {
  runId: string;
  run: { schedule: { name: string }; reason: string | null } | null;
}

interface TaskEvent extends Event {
  taskId: string;
  attempt: number;
  previousState: string | null;
  task: { job: { name: string }; run: { id: string } | null; attempts: Attempt[] } | null;
}

interface LogEvent {
  cursor: string;
  line: { at: string; taskId: string | null; message: string };
}

interface Attempt {
  number: number;
  error: { message: string } | null;
}

const RUNS = `runUpdated(after: $after, filter: { app: $app, enteredStates: [SUCCEEDED, FAILED, CANCELLED, SKIPPED, SUSPENDED] }) {
  cursor at runId state run { reason schedule { name } }
}`;
const TASKS = `taskUpdated(after: $after, filter: { app: $app, states: [RUNNING] }) {
  cursor at taskId state previousState attempt task { job { name } run { id } attempts { number error { message } } }
}`;
const LOGS = "logAppended(after: $after) { cursor line { at taskId message } }";

const printAt = (at: string, text: string) => print(`${new Date(at).toTimeString().slice(0, 8)} ${plainLine(text)}`);

function printRun({ at, runId, state, run }: RunEvent): void {
  printAt(at, `${runId} ${run?.schedule.name ?? ""} ${state}${run?.reason ? `: ${run.reason}` : ""}`);
}

/** A step that goes well is told by its run. */
function printTask({ at, taskId, state, previousState, attempt, task }: TaskEvent): void {
  if (!task || state === "RUNNING" || previousState !== "RUNNING") return;
  const error = task.attempts.find(({ number }) => number === attempt)?.error;
  const outcome = state === "PENDING" ? "will be tried again" : state;
  if (error || !task.run) printAt(at, `${taskId} ${task.job.name} ${outcome}${error ? `: ${error.message}` : ""}`);
}

function printLog({ line }: LogEvent): void {
  if (line.taskId !== null) printAt(line.at, `${line.taskId} | ${line.message}`);
}

/** Prints log lines and the ends of runs and tasks, from a cursor on and until the signal aborts. */
export function printActivity(url: string, key: string, app: string, after: string, signal: AbortSignal): void {
  const session = new Session({ url, key });
  const follow = <T extends { cursor: string }>(field: string, onEvent: (event: T) => void) => {
    const query = `subscription ($after: String${field.includes("$app") ? ", $app: String" : ""}) { ${field} }`;
    subscribe(session, { query, variables: { app }, after, signal, onEvent }).catch((error) => {
      if (!signal.aborted) remark(`Activity is no longer shown: ${messageOf(error)}`);
    });
  };
  follow(LOGS, printLog);
  follow(TASKS, printTask);
  follow(RUNS, printRun);
}
