import { Ban, Pause, Play, RotateCw } from "lucide-react";
import { write } from "../../api/client";
import { graphql, type ResultOf } from "../../api/graphql";
import { Problem, problemOf } from "../../api/problem";
import { Action } from "../../actions/action";
import { plural } from "../../ui/format";

export const RUN_CONTROLS = graphql(`
  fragment RunControls on Run {
    id
    state
    parent {
      id
    }
  }
`);

const RETRY = graphql(`
  mutation RetryRun($id: ID!) {
    run: retryRun(id: $id) {
      id
    }
  }
`);

const CANCEL = graphql(`
  mutation CancelRun($id: ID!) {
    run: cancelRun(id: $id) {
      id
    }
  }
`);

const SUSPEND = graphql(`
  mutation SuspendRun($id: ID!) {
    suspendRun(id: $id) {
      id
    }
  }
`);

const RESUME = graphql(`
  mutation ResumeRun($id: ID!) {
    resumeRun(id: $id) {
      id
    }
  }
`);

type Run = ResultOf<typeof RUN_CONTROLS>;

const canRetry = ({ state, parent }: Run) => !parent && (state === "FAILED" || state === "CANCELLED");
const isOpen = ({ state }: Run) => state === "QUEUED" || state === "RUNNING" || state === "SUSPENDED";
const CANCELLING = "Its tasks and child runs stop. What has been done is not undone.";

export function RunActions({ run }: { run: Run }) {
  const { id, state } = run;
  const act = (call: () => Promise<unknown>, verb: string) => () => call().then(() => `${verb} ${id}.`);
  const main = { least: "OPERATOR", tone: "primary" } as const;
  return (
    <>
      {canRetry(run) && (
        <Action {...main} label="Retry run" icon={RotateCw} run={act(() => write(RETRY, { id }), "Retried")} />
      )}
      {state === "SUSPENDED" && (
        <Action {...main} label="Resume run" icon={Play} run={act(() => write(RESUME, { id }), "Resumed")} />
      )}
      {isOpen(run) && state !== "SUSPENDED" && (
        <Action
          least="OPERATOR"
          label="Suspend run"
          icon={Pause}
          run={act(() => write(SUSPEND, { id }), "Suspended")}
        />
      )}
      {isOpen(run) && (
        <Action
          least="OPERATOR"
          label="Cancel run"
          icon={Ban}
          tone="danger"
          ask={{ title: `Cancel ${id}?`, text: CANCELLING, confirm: "Yes, cancel" }}
          run={act(() => write(CANCEL, { id }), "Cancelled")}
        />
      )}
    </>
  );
}

/** Oldest first, which is the order in which retried runs then wait. One refusal does not stop the rest. */
async function changeEach(runs: Run[], mutation: typeof RETRY, verb: string): Promise<string> {
  const refused: Problem[] = [];
  for (const { id } of runs.toReversed())
    await write(mutation, { id }).catch((error) => refused.push(problemOf(error)));
  const done = `${verb} ${plural(runs.length - refused.length, "run")}.`;
  if (refused[0]) throw new Problem(refused[0].code, `${done} ${refused.length} refused: ${refused[0].reason}`);
  return done;
}

export function BulkRunActions({ runs, onDone }: { runs: Run[]; onDone: () => void }) {
  const [toRetry, toCancel] = [runs.filter(canRetry), runs.filter(isOpen)];
  const [retry, cancel] = [`Retry ${plural(toRetry.length, "run")}`, `Cancel ${plural(toCancel.length, "run")}`];
  const change = (some: Run[], mutation: typeof RETRY, verb: string) => async () => {
    const done = await changeEach(some, mutation, verb);
    onDone();
    return done;
  };
  return (
    <>
      {toRetry.length > 0 && (
        <Action
          least="OPERATOR"
          label={retry}
          icon={RotateCw}
          ask={{
            title: `${retry}?`,
            text: "Each reopens at the steps that failed, and keeps what succeeded.",
            confirm: "Retry",
          }}
          run={change(toRetry, RETRY, "Retried")}
        />
      )}
      {toCancel.length > 0 && (
        <Action
          least="OPERATOR"
          label={cancel}
          icon={Ban}
          tone="danger"
          ask={{ title: `${cancel}?`, text: CANCELLING, confirm: "Yes, cancel" }}
          run={change(toCancel, CANCEL, "Cancelled")}
        />
      )}
    </>
  );
}
