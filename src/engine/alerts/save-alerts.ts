import { build } from "../../database/session";
import { sql, useIndex } from "../../database/sql";
import { Alert } from "../../entities";
import { distinct, groupBy } from "../../rules/values/lists";
import type { Incident, Tx } from "../tx";

export interface RaisedAlert {
  alert: Alert;
  incident: Incident;
}

/** Resolves the alerts of what has recovered, then raises or counts up one for each incident. Returns the new ones. */
export async function saveAlerts(tx: Tx): Promise<RaisedAlert[]> {
  const owners = distinct([...tx.recovered, ...tx.incidents.map((incident) => incident.ownerId)]);
  if (owners.length === 0) return [];
  const ids = await tx.values(sql`SELECT id FROM alerts ${useIndex("alerts_open")} WHERE open_for IN ${owners}`);
  const open = new Map<string, Alert>();
  const changed: Alert[] = [];
  for (const alert of await tx.lock(Alert, ids)) {
    if (alert.openFor === null) continue;
    if (tx.recovered.has(alert.openFor)) changed.push(Object.assign(alert, { openFor: null, resolvedAt: tx.now }));
    else open.set(`${alert.openFor} ${alert.kind}`, alert);
  }

  const raised: RaisedAlert[] = [];
  for (const [key, incidents] of groupBy(tx.incidents, ({ ownerId, kind }) => `${ownerId} ${kind}`)) {
    const incident = incidents.at(-1) as Incident;
    const { appId, kind, ownerId, subjectId, message } = incident;
    const alert = open.get(key);
    const latest = { subjectId, message, count: (alert?.count ?? 0) + incidents.length };
    if (alert) changed.push(Object.assign(alert, latest));
    else raised.push({ incident, alert: build(Alert, { appId, kind, openFor: ownerId, raisedAt: tx.now, ...latest }) });
  }
  await tx.update(Alert, changed, ["openFor", "resolvedAt", "subjectId", "message", "count"]);
  await tx.insert(
    Alert,
    raised.map(({ alert }) => alert),
  );
  for (const alert of changed) tx.changed(alert, "UPDATED");
  for (const { alert } of raised) tx.changed(alert, "CREATED");
  return raised;
}
