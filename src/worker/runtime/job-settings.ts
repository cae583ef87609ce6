/** The API's JobInput. It applies when the job is created; an existing job's settings are left alone. */
export interface JobSettings {
  displayName?: string;
  description?: string;
  /** The name of the code that serves it. Default: the job's name. */
  handler?: string;
  mode?: "MANUAL" | "TIME" | "DATA" | "MESSAGE";
  enabled?: boolean;
  cron?: string;
  cronDialect?: "UNIX" | "QUARTZ" | "SPRING" | "ANTJOB";
  timezone?: string;
  stepSeconds?: number;
  offsetSeconds?: number;
  misfire?: "RUN_LATEST" | "RUN_ALL" | "SKIP";
  startsAt?: Date | string;
  endsAt?: Date | string;
  deadline?: Date | string;
  quietHours?: readonly string[];
  topic?: string;
  batchSize?: number;
  priority?: number;
  maxConcurrency?: number | null;
  maxConsecutiveErrors?: number | null;
  cooldownSeconds?: number | null;
  maxRetries?: number;
  retryDelaySeconds?: number;
  retryBackoff?: number;
  timeoutSeconds?: number;
  leaseSeconds?: number;
  maxIdleSeconds?: number | null;
  retentionDays?: number;
  payload?: unknown;
}
