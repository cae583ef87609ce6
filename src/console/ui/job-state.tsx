import { State } from "./values";

export const MODES = ["MANUAL", "TIME", "DATA", "MESSAGE"] as const;

interface Props {
  enabled: boolean;
  trippedAt: string | null;
  deletedAt?: string | null;
}

export function JobState({ enabled, trippedAt, deletedAt }: Props) {
  return <State of={deletedAt ? "DELETED" : !enabled ? "DISABLED" : trippedAt ? "TRIPPED" : "ENABLED"} />;
}
