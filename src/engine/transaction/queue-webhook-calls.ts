import { randomUUID } from "node:crypto";
import { build, readEnabledWebhooks, type EntityClass, type Reader, type Session } from "../../database";
import { ENTITY_OF, WebhookCall, type Node, type Webhook } from "../../entities";
import type { Entry, RunFact } from "../../events";
import { distinct, formatId, groupBy, idsOf, isoTime, parseNodeId, slices, weight } from "../../rules";
import type { RaisedAlert } from "./save-alerts";

const entersState = (entry: Entry): entry is Entry & RunFact =>
  entry.type === "run" && entry.state !== entry.previousState;

async function namesOf(reader: Reader, nodeIds: string[]): Promise<Map<string, string>> {
  const refs = distinct(nodeIds).map((id) => parseNodeId(id));
  const names = new Map<string, string>();
  for (const [kind, some] of groupBy(refs, (ref) => ref.kind)) {
    const label = kind === "worker" ? "instance" : "name";
    const entity = ENTITY_OF[kind] as EntityClass<Node & Record<typeof label, string>>;
    for (const row of await reader.byIds(entity, idsOf(some), ["id", label]))
      names.set(formatId(kind, row.id), row[label]);
  }
  return names;
}

/** Something that has happened, and the webhooks that want to hear of it. */
interface News {
  appId: number;
  type: string;
  data: object;
  wants: (webhook: Webhook) => boolean;
}

function* newsOfRuns(changes: (Entry & RunFact)[], names: Map<string, string>, at: string): Generator<News> {
  for (const { appId, scheduleId, state, previousState, step, stepState, ids } of changes) {
    const subject = names.get(formatId("schedule", scheduleId)) ?? "";
    const wants = (webhook: Webhook) => webhook.runStates.includes(state) && webhook.follows(subject);
    for (const id of ids) {
      const data = { at, runId: formatId("run", id), state, previousState, step, stepState, subject };
      yield { appId, type: "run.updated", data, wants };
    }
  }
}

function* newsOfAlerts(raised: RaisedAlert[], names: Map<string, string>, at: string): Generator<News> {
  for (const { alert, incident } of raised) {
    const { nodeId: id, appId, kind, message, count, subjectId } = alert;
    const wants = (webhook: Webhook) =>
      webhook.alerts.includes(kind) && (incident.schedule === undefined || webhook.follows(incident.schedule));
    const subject = names.get(incident.ownerId);
    const data = { id, kind, message, count, raisedAt: at, resolvedAt: null, subjectId, subject };
    yield { appId, type: "alert.raised", data, wants };
  }
}

function* callsFor(news: Iterable<News>, webhooks: Webhook[], names: Map<string, string>, now: number) {
  const ofApp = groupBy(webhooks, (webhook) => webhook.appId);
  for (const { appId, type, data, wants } of news) {
    const listening = ofApp.get(appId)?.filter(wants) ?? [];
    if (listening.length === 0) continue;
    const app = names.get(formatId("app", appId));
    const body = JSON.stringify({ type, timestamp: isoTime(now), data: { ...data, app } });
    for (const { id } of listening)
      yield build(WebhookCall, { webhookId: id, callKey: `msg_${randomUUID()}`, body, dueAt: now, createdAt: now });
  }
}

/** Stores a request for each webhook that wants to hear of a transaction, so that none is lost in a crash. Says whether any does. */
export async function queueWebhookCalls(
  session: Session,
  now: number,
  events: Entry[],
  raised: RaisedAlert[],
): Promise<boolean> {
  const changes = events.filter(entersState);
  const appIds = distinct([...raised.map(({ alert }) => alert.appId), ...changes.map((entry) => entry.appId)]);
  const webhooks = appIds.length === 0 ? [] : await readEnabledWebhooks(session, appIds);
  if (webhooks.length === 0) return false;

  const names = await namesOf(session, [
    ...appIds.map((id) => formatId("app", id)),
    ...raised.map(({ incident }) => incident.ownerId),
    ...changes.map((entry) => formatId("schedule", entry.scheduleId)),
  ]);
  let queued = false;
  for (const news of [newsOfRuns(changes, names, isoTime(now)), newsOfAlerts(raised, names, isoTime(now))]) {
    for (const calls of slices(callsFor(news, webhooks, names, now), ({ body }) => weight(1, body.length))) {
      await session.insert(WebhookCall, calls);
      queued = true;
    }
  }
  return queued;
}
