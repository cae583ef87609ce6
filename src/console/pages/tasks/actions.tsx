import { Ban, RotateCw } from "lucide-react";
import { toTheEnd, write } from "../../api/client";
import { graphql, type VariablesOf } from "../../api/graphql";
import { Action } from "../../actions/action";
import { plural } from "../../ui/format";

const RETRY = graphql(`
  mutation RetryTasks($ids: [ID!], $filter: BulkTaskFilter, $after: String) {
    result: retryTasks(ids: $ids, filter: $filter, after: $after) {
      count
      next
    }
  }
`);

const CANCEL = graphql(`
  mutation CancelTasks($ids: [ID!], $filter: BulkTaskFilter, $after: String) {
    result: cancelTasks(ids: $ids, filter: $filter, after: $after) {
      count
      next
    }
  }
`);

interface Props {
  which: Omit<VariablesOf<typeof RETRY>, "after">;
  label: string;
  /** The tasks, in words, for the question that comes first. */
  what?: string;
  onDone?: () => void;
}

async function change(mutation: typeof RETRY, { which, onDone }: Props): Promise<number> {
  const changed = await toTheEnd(async (after) => (await write(mutation, { ...which, after })).result);
  onDone?.();
  return changed;
}

export function RetryTasks(props: Props) {
  const { which, label, what } = props;
  const rule = "Finished tasks run again with a new retry budget. A run's tasks are retried through their run.";
  return (
    <Action
      least="OPERATOR"
      label={label}
      icon={RotateCw}
      ask={what === undefined ? undefined : { title: `Retry ${what}?`, text: rule, confirm: "Retry" }}
      run={async () => {
        const changed = await change(RETRY, props);
        return `Retried ${plural(changed, "task")}.${changed < (which.ids?.length ?? 1) ? ` ${rule}` : ""}`;
      }}
    />
  );
}

export function CancelTasks(props: Props) {
  const text = "Running handlers are told to stop. A failed data window is given up, and the watermark passes it.";
  return (
    <Action
      least="OPERATOR"
      label={props.label}
      icon={Ban}
      tone="danger"
      ask={{ title: `Cancel ${props.what}?`, text, confirm: "Yes, cancel" }}
      run={async () => `Cancelled ${plural(await change(CANCEL, props), "task")}.`}
    />
  );
}
