import { isDeepStrictEqual } from "node:util";
import { AlertKind } from "../../rules/states/enums";
import { jsonText, parseJson } from "../../rules/values/json";
import { quote } from "../../rules/input/refusal";
import type { Client } from "../../worker";
import { createExactClient } from "../client";
import type { Access } from "../gateway-access";
import { asWritten, fieldOfKey } from "./format/durations";
import { JOB_SETTINGS, SCHEDULE_SETTINGS, STEP_SETTINGS, WEBHOOK_SETTINGS } from "./format/schema";
import { literal } from "./format/variables";
import { yamlText } from "./format/write";

type Settings = Record<string, unknown>;
type Named = Settings & { name: string };

const HEADER = `Exported from a gateway, which knows no handlers: commands, URLs and SQL stay in the workers' files.
Payloads, params and webhook URLs are as stored, with any secrets in them.`;
/** Fifty of the largest payloads stay under a gateway's limit on a reply. */
const PAGE_SIZE = 50;
const RELATIONS = ["topic", "job", "schedule"];

const COMMON = { enabled: true, timezone: "UTC", misfire: "RUN_LATEST", priority: 50, retentionDays: 30 };
const RETRIES = { maxRetries: 10, retryDelaySeconds: 60, retryBackoff: 1, timeoutSeconds: 600, leaseSeconds: 30 };
const JOB = { ...COMMON, ...RETRIES, mode: "MANUAL", offsetSeconds: 0, quietHours: [], batchSize: 100 };
const GUARDS = { maxConcurrency: 1, maxConsecutiveErrors: 100, maxIdleSeconds: 3600 };
const SCHEDULE = { ...COMMON, excludedDates: [], overlap: "SKIP", execution: "SERIAL" };
const WEBHOOK = { enabled: true, alerts: Object.values(AlertKind), runStates: [] };

function selection(settings: object): string {
  const fields = Object.keys(settings).map((key) => {
    if (key === "steps") return `steps { ${selection(STEP_SETTINGS)} }`;
    return RELATIONS.includes(key) ? `${key} { name }` : fieldOfKey(key);
  });
  return fields.join(" ");
}

async function fieldOfApp<T>(client: Client, app: string, field: string, variables: Settings = {}): Promise<T> {
  const declared = "after" in variables ? ", $after: String" : "";
  const query = `query Export($app: String!${declared}) { app(name: $app) { found: ${field} } }`;
  const data = await client.request<{ app: { found: T } | null }>(query, { app, ...variables });
  if (!data.app) throw new Error(`There is no app ${quote(app)}. Check the name, and this key's apps.`);
  return data.app.found;
}

async function everyOne(client: Client, app: string, list: string, settings: object): Promise<Named[]> {
  type Page = { nodes: Named[]; pageInfo: { hasNextPage: boolean; endCursor: string | null } };
  const field = `${list}(first: ${PAGE_SIZE}, after: $after) { nodes { name ${selection(settings)} } pageInfo { hasNextPage endCursor } }`;
  const found: Named[] = [];
  let page: Page | undefined;
  do {
    page = await fieldOfApp<Page>(client, app, field, { after: page?.pageInfo.endCursor ?? null });
    found.push(...page.nodes);
  } while (page.pageInfo.hasNextPage);
  return found;
}

/** The settings that differ from the defaults, as the file writes them. */
function written(settings: Settings, defaults: Settings): Settings {
  const entries = Object.entries(settings)
    .map(
      ([field, value]) => [field, RELATIONS.includes(field) ? ((value as Named | null)?.name ?? null) : value] as const,
    )
    .filter(([field, value]) => !isDeepStrictEqual(value, defaults[field] ?? null));
  return Object.fromEntries(entries.map(([field, value]) => asWritten(field, value)));
}

function writtenJob({ name, ...job }: Named): Settings {
  const timed = job.mode === "TIME" || job.mode === "DATA";
  return written(job, { ...JOB, cooldownSeconds: 600, handler: name, ...(timed && GUARDS) });
}

function writtenStep(step: Settings): unknown {
  const settings = written(step, { name: ((step.job ?? step.schedule) as Named).name, needs: [] });
  return Object.keys(settings).join() === "job" ? settings.job : settings;
}

const writtenSchedule = ({ name, steps, ...schedule }: Named): Settings => ({
  ...written({ name, ...schedule }, { ...SCHEDULE, name }),
  steps: (steps as Settings[]).map(writtenStep),
});

function section(all: Named[], write: (one: Named) => Settings): Settings | undefined {
  return all.length === 0 ? undefined : Object.fromEntries(all.map((one) => [one.name, write(one)]));
}

async function onlyApp(client: Client): Promise<string> {
  const { apps } = await client.request<{ apps: { nodes: Named[] } }>("{ apps(first: 20) { nodes { name } } }");
  const names = apps.nodes.map(({ name }) => name);
  if (names.length === 1) return names[0]!;
  throw new Error(names.length === 0 ? "There is no app to export." : `Add --app, with one of ${names.join(", ")}.`);
}

/** An app's definitions, as a file whose apply changes nothing. */
export async function exportApp(access: Access, given?: string): Promise<string> {
  const client = createExactClient({ ...access, timeoutSeconds: 60 });
  try {
    const app = given ?? (await onlyApp(client));
    const jobs = await everyOne(client, app, "jobs", JOB_SETTINGS);
    const schedules = await everyOne(client, app, "schedules", SCHEDULE_SETTINGS);
    const webhooks = await fieldOfApp<Named[]>(client, app, `webhooks { name ${selection(WEBHOOK_SETTINGS)} }`);
    const contents = {
      app,
      jobs: section(jobs, writtenJob),
      schedules: section(schedules, writtenSchedule),
      webhooks: section(webhooks, (webhook) => written(webhook, { ...WEBHOOK, name: webhook.name })),
    };
    const escaped = jsonText(contents, (_, value: unknown) => (typeof value === "string" ? literal(value) : value));
    return yamlText(parseJson(escaped) as object, HEADER);
  } finally {
    client.close();
  }
}
