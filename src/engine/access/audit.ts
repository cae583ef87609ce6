import { build } from "../../database";
import { AuditEntry, type Node } from "../../entities";
import { isoTime, jsonText, parseJson, SECRET_SETTINGS, slices, TIME_SETTINGS, weight, type Json } from "../../rules";
import type { Tx } from "../transaction/tx";
import { createdBy, type Origin } from "./caller";

const TIME_FIELD = /At$|^scheduledFor$/;

function showField(field: string, value: unknown): unknown {
  if (value != null && SECRET_SETTINGS.includes(field)) return "(hidden)";
  return typeof value === "number" && (TIME_FIELD.test(field) || TIME_SETTINGS.includes(field))
    ? isoTime(value)
    : value;
}

export function auditEntry(
  tx: Tx,
  origin: Origin | null,
  values: Partial<Omit<AuditEntry, "detail">>,
  detail: object | null,
): AuditEntry {
  const shown = jsonText(detail, showField);
  const context = { gateway: tx.gateway.name, traceId: origin?.traceId ?? null, detail: parseJson(shown) as Json };
  return build(AuditEntry, { ...createdBy(tx, origin), ...context, ...values });
}

type Subject = Node & { appId?: number };

export async function auditEach(
  tx: Tx,
  origin: Origin,
  action: string,
  subjects: Iterable<readonly [Subject, object | null]>,
): Promise<void> {
  for (const some of slices(subjects, () => weight(5))) {
    const entries = some.map(([subject, detail]) => {
      const appId = subject.nodeKind === "app" ? subject.id : (subject.appId ?? null);
      return auditEntry(tx, origin, { action, appId, subject: subject.nodeId }, detail);
    });
    await tx.insert(AuditEntry, entries);
  }
}

export function audit(
  tx: Tx,
  origin: Origin,
  action: string,
  subject: Subject,
  detail: object | null = null,
): Promise<void> {
  return auditEach(tx, origin, action, [[subject, detail]]);
}
