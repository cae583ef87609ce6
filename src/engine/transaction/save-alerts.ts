import { build, findOpenAlerts, type Session } from "../../database";
import { Alert } from "../../entities";
import { distinct, groupBy, pluck, type AlertKind } from "../../rules";

export interface Incident {
  appId: number;
  kind: AlertKind;
  /** The id of the job, schedule, worker or app whose open alert it counts up. */
  ownerId: string;
  subjectId: string;
  /** For a run's alert: the name of its schedule. */
  schedule?: string;
  message: string;
}

export interface RaisedAlert {
  alert: Alert;
  incident: Incident;
}

/** Resolves the alerts of what has recovered, then raises or counts up one for each incident. */
export async function saveAlerts(session: Session, now: number, recovered: Set<string>, incidents: Incident[]) {
  const [updated, raised]: [Alert[], RaisedAlert[]] = [[], []];
  const owners = distinct([...recovered, ...incidents.map((incident) => incident.ownerId)]);
  if (owners.length === 0) return { updated, raised };

  const open = new Map<string, Alert>();
  for (const alert of await session.lock(Alert, await findOpenAlerts(session, owners))) {
    if (alert.openFor === null) continue;
    if (recovered.has(alert.openFor)) updated.push(Object.assign(alert, { openFor: null, resolvedAt: now }));
    else open.set(`${alert.openFor} ${alert.kind}`, alert);
  }
  for (const [key, alike] of groupBy(incidents, ({ ownerId, kind }) => `${ownerId} ${kind}`)) {
    const incident = alike.at(-1) as Incident;
    const { appId, kind, ownerId, subjectId, message } = incident;
    const alert = open.get(key);
    const latest = { subjectId, message, count: (alert?.count ?? 0) + alike.length };
    if (alert) updated.push(Object.assign(alert, latest));
    else raised.push({ incident, alert: build(Alert, { appId, kind, openFor: ownerId, raisedAt: now, ...latest }) });
  }
  await session.update(Alert, updated, ["openFor", "resolvedAt", "subjectId", "message", "count"]);
  await session.insert(Alert, pluck(raised, "alert"));
  return { updated, raised };
}
