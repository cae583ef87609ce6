import type { FieldSpec } from "./values";

// The fields that jobs and schedules share.

export const nameFields = (isNew: boolean): FieldSpec<"name" | "displayName" | "description">[] => [
  {
    name: "name",
    label: "Name",
    required: true,
    disabled: !isNew,
    hint: "Letters, digits and _ . : - only. It never changes.",
  },
  { name: "displayName", label: "Display name" },
  { name: "description", label: "Description", kind: "paragraph" },
];

const DIALECT_LABELS: Record<string, string> = {
  UNIX: "Unix: 1 is Monday",
  QUARTZ: "Quartz: 1 is Sunday",
  SPRING: "Spring: both days must match",
  ANTJOB: "AntJob: seconds first",
};

export const cronFields = (hint: string): FieldSpec<"cron" | "cronDialect">[] => [
  { name: "cron", label: "Cron", kind: "cron", placeholder: "0 3 * * MON-FRI", hint },
  {
    name: "cronDialect",
    label: "Cron dialect",
    kind: "choice",
    placeholder: "Unix, unless ambiguous",
    options: Object.keys(DIALECT_LABELS),
    labelOf: (dialect) => DIALECT_LABELS[dialect] ?? dialect,
  },
];

export const ZONE_FIELD: FieldSpec<"timezone"> = {
  name: "timezone",
  label: "Time zone",
  placeholder: "UTC",
  options: Intl.supportedValuesOf("timeZone"),
};

export const MISFIRE_FIELD: FieldSpec<"misfire"> = {
  name: "misfire",
  label: "Missed slots",
  kind: "choice",
  options: ["RUN_LATEST", "RUN_ALL", "SKIP"],
  hint: "For slots that are over 60 seconds late.",
};

export const PRIORITY_FIELD: FieldSpec<"priority"> = {
  name: "priority",
  label: "Priority",
  kind: "int",
  placeholder: "50",
  hint: "0 to 999, higher first.",
};

export const RETENTION_FIELD: FieldSpec<"retentionDays"> = {
  name: "retentionDays",
  label: "Keep history (days)",
  kind: "int",
  placeholder: "30",
};

export const TEMPLATE_HINT = "JSON. Its strings may hold date templates, such as {dt-1d:yyyyMMdd}.";
