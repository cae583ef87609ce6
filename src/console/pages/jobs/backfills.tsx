import { History } from "lucide-react";
import { Link } from "wouter";
import { write } from "../../api/client";
import { graphql, type ResultOf } from "../../api/graphql";
import type { FieldSpec } from "../../forms/values";
import { useFilters } from "../../state/scope";
import { Action } from "../../actions/action";
import { count } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Table } from "../../ui/table";
import { Time } from "../../ui/time";
import { State } from "../../ui/values";

export const BACKFILL = graphql(`
  fragment Backfill on Backfill {
    id
    from
    to
    cancelled
    nextDataTime
    taskCounts {
      pending
      running
      succeeded
      failed
    }
  }
`);

const START = graphql(`
  mutation Backfill($id: ID!, $from: DateTime!, $to: DateTime!) {
    backfillJob(id: $id, from: $from, to: $to) {
      id
    }
  }
`);

const CANCEL = graphql(`
  mutation CancelBackfill($id: ID!) {
    cancelBackfill(id: $id) {
      id
    }
  }
`);

export interface Range {
  from: string;
  to: string;
}

const FIELDS: FieldSpec<keyof Range>[] = [
  { name: "from", label: "From", kind: "time", required: true, hint: "Local time, inclusive." },
  { name: "to", label: "To", kind: "time", required: true, hint: "Local time, exclusive." },
];

interface Props {
  job: { id: string; name: string; mode: string };
  label: string;
  /** A range that is picked already needs only a yes. */
  picked?: Range;
  onDone?: () => void;
}

export function Backfill({ job: { id, name, mode }, label, picked, onDone }: Props) {
  const text = (
    <>
      {picked && (
        <>
          From <Time at={picked.from} /> to <Time at={picked.to} />.{" "}
        </>
      )}
      Every {mode === "DATA" ? "window" : "slot"} in the range runs again, behind the live ones.
      {mode === "DATA" && " The watermark does not move."}
    </>
  );
  return (
    <Action<Range>
      least="OPERATOR"
      label={label}
      icon={History}
      tone={picked && "primary"}
      ask={{ title: `Backfill ${name}`, text, confirm: "Start backfill", fields: picked ? [] : FIELDS }}
      run={async (typed) => {
        const { backfillJob } = await write(START, { id, ...(picked ?? typed) });
        onDone?.();
        return `Started ${backfillJob.id}.`;
      }}
    />
  );
}

function stateOf({ cancelled, nextDataTime, taskCounts: { pending, running, failed } }: ResultOf<typeof BACKFILL>) {
  if (cancelled) return "CANCELLED";
  return nextDataTime !== null || pending + running > 0 ? "RUNNING" : failed > 0 ? "FAILED" : "SUCCEEDED";
}

export function Backfills({ rows }: { rows: ResultOf<typeof BACKFILL>[] }) {
  const filters = useFilters();
  if (rows.length === 0) return null;
  return (
    <Card title="Backfills">
      <Table
        label="Backfills"
        rows={rows}
        columns={[
          [
            "Backfill",
            ({ id }) => (
              <Link className="id" href={filters.hrefWith({ backfill: id })} title="Filter the tasks below">
                {id}
              </Link>
            ),
          ],
          ["State", (backfill) => <State of={stateOf(backfill)} />],
          ["From", ({ from }) => <Time at={from} />, "minor"],
          ["To", ({ to }) => <Time at={to} />, "minor"],
          ["Succeeded", ({ taskCounts }) => count(taskCounts.succeeded), "number"],
          ["Failed", ({ taskCounts }) => count(taskCounts.failed), "number minor"],
          ["Open", ({ taskCounts }) => count(taskCounts.pending + taskCounts.running), "number minor"],
          [
            "",
            (backfill) =>
              stateOf(backfill) === "RUNNING" && (
                <Action
                  least="OPERATOR"
                  label="Cancel"
                  tone="danger"
                  ask={{
                    title: `Cancel ${backfill.id}?`,
                    text: "Its open tasks are cancelled.",
                    confirm: "Yes, cancel",
                  }}
                  run={() => write(CANCEL, { id: backfill.id }).then(() => `Cancelled ${backfill.id}.`)}
                />
              ),
          ],
        ]}
        empty={null}
      />
    </Card>
  );
}
