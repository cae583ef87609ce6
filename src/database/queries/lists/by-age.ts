import {
  Alert,
  AuditEntry,
  Backfill,
  LogLine,
  Message,
  ScheduleBackfill,
  type AlertFilter,
  type AuditFilter,
} from "../../../entities";
import { limitTo, raw, sql, useIndex, type Condition } from "../../sql";
import type { EntityClass } from "../../table";
import { having, matching, within } from "./conditions";
import type { List } from "./keyset";
import { MOST_SCANS } from "./scan";

const newest = <T>(entity: EntityClass<T>, where: Condition[]): List<T> => ({
  entity,
  order: "newest",
  scans: [{ where }],
});

export const backfillList = (jobId: number) => newest(Backfill, having({ job_id: jobId }));

export const scheduleBackfillList = (scheduleId: number) =>
  newest(ScheduleBackfill, having({ schedule_id: scheduleId }));

export const alertList = (appIds: number[] | null, { kinds, open }: AlertFilter) =>
  newest(Alert, [
    ...having({ app_id: appIds, kind: kinds }),
    open != null && raw(open ? "resolved_at IS NULL" : "resolved_at IS NOT NULL"),
  ]);

export function auditList(
  appIds: number[] | null,
  hiddenActions: string[] | null,
  { action, success, search, ...period }: AuditFilter,
): List<AuditEntry> {
  const sieve = [
    ...having({ action, success }),
    matching(["action", "subject", "created_by", "detail"], search),
    hiddenActions && sql`action NOT IN ${hiddenActions}`,
    ...within("created_at", period),
  ];
  const scans =
    appIds && appIds.length <= MOST_SCANS
      ? appIds.map((id) => ({ index: "audit_entries_by_app", where: having({ app_id: id }), sieve }))
      : [{ index: "PRIMARY", where: [], sieve: [...having({ app_id: appIds }), ...sieve] }];
  return { entity: AuditEntry, order: "newest", scans };
}

export const logList = (owner: "task" | "run", ids: number[]): List<LogLine> => ({
  entity: LogLine,
  order: "oldest",
  scans: ids.map((id) => ({ index: `log_lines_by_${owner}`, where: having({ [`${owner}_id`]: id }) })),
});

/** A message waits once for each consumer, so this list holds only the one page, and cannot be counted. */
export function waitingMessageList(topicId: number, after: number, limit: number): List<Message> {
  const page = sql`SELECT DISTINCT message_id FROM deliveries ${useIndex("deliveries_by_topic")}
    WHERE topic_id = ${topicId} AND task_id = 0 AND message_id > ${after} ORDER BY message_id ${limitTo(limit)}`;
  return { entity: Message, order: "oldest", scans: [{ where: [sql`id IN (SELECT * FROM (${page}) waiting)`] }] };
}
