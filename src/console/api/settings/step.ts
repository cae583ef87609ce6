// `npm run schema` writes this file from src/rules/settings. Do not edit it.

export const STEP_FIELDS = [
  { name: "name", required: true, description: "Unique in the schedule. Not success, error or suspend." },
  { name: "job", description: "The name of a MANUAL or TIME job in the same app." },
  { name: "schedule", description: "The name of a child schedule, which makes this one a group." },
  { name: "params", kind: "json", description: "Laid over the run's params. Its strings may hold date templates." },
  { name: "next", description: "SERIAL: a step, success or error." },
  { name: "onError", description: "SERIAL: a step, success, error or suspend." },
  { name: "needs", kind: "list", description: "CONCURRENT: the steps that must succeed first." },
  { name: "priority", kind: "int", description: "Of its task: higher goes first." },
  { name: "maxRetries", kind: "int", description: "How often its task is tried again." },
  { name: "retryDelaySeconds", kind: "number", description: "The wait before its task is tried again." },
] as const;
