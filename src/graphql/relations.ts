import { raw, sql, useIndex, type Sql } from "../database/sql";
import { groupBy } from "../rules/values/lists";
import type { Batch } from "./loaders";

// The one-to-many and by-name relations, as batches for the loaders. Each gives ids; the rows come from `find`.

function idsBy(query: (keys: readonly number[]) => Sql): Batch<number, number[]> {
  return async (reader, keys) => {
    const rows = await reader.rows<{ owner: number; id: number }>(query(keys));
    return new Map([...groupBy(rows, (row) => row.owner)].map(([owner, owned]) => [owner, owned.map((row) => row.id)]));
  };
}

function numberBy(query: (keys: readonly number[]) => Sql): Batch<number, number> {
  return async (reader, keys) =>
    new Map((await reader.rows<{ owner: number; n: number }>(query(keys))).map(({ owner, n }) => [owner, n]));
}

export const nameKey = (appId: number, name: string): string => `${appId} ${name}`;

function idByName(table: string, living: string): Batch<string, number> {
  return async (reader, keys) => {
    const appIds = keys.map((key) => Number.parseInt(key, 10));
    const names = keys.map((key) => key.slice(key.indexOf(" ") + 1));
    const rows = await reader.rows<{ id: number; appId: number; name: string }>(
      sql`SELECT id, app_id AS appId, name FROM ${raw(table)} WHERE app_id IN ${appIds} AND name IN ${names} AND ${raw(living)}`,
    );
    return new Map(rows.map(({ id, appId, name }) => [nameKey(appId, name), id]));
  };
}

export const jobByName = idByName("jobs", "tombstone = 0");
export const scheduleByName = idByName("schedules", "tombstone = 0");
export const topicByName = idByName("topics", "1 = 1");

export const attemptsOfTask = idsBy(
  (ids) => sql`
  SELECT a.task_id AS owner, a.id FROM tasks t JOIN attempts a ${useIndex("attempts_by_task")} ON a.task_id = t.id
  WHERE t.id IN ${ids} AND a.number > t.attempt_count - 100 ORDER BY a.id`,
);

export const messagesOfTask = idsBy(
  (ids) => sql`
  SELECT task_id AS owner, message_id AS id FROM deliveries WHERE task_id IN ${ids} ORDER BY available_at, message_id`,
);

export const consumersOfTopic = idsBy(
  (ids) => sql`SELECT topic_id AS owner, id FROM jobs WHERE topic_id IN ${ids} AND tombstone = 0 ORDER BY name`,
);

export const webhooksOfApp = idsBy(
  (ids) => sql`SELECT app_id AS owner, id FROM webhooks WHERE app_id IN ${ids} ORDER BY name`,
);

export const jobCountOfApp = numberBy(
  (ids) => sql`
  SELECT app_id AS owner, COUNT(*) AS n FROM jobs WHERE app_id IN ${ids} AND tombstone = 0 GROUP BY app_id`,
);

export const messageCountOfApp = numberBy(
  (ids) => sql`
  SELECT t.app_id AS owner, SUM(c.messages) AS n FROM topics t JOIN tallies c ON c.subject = 'TOPIC' AND c.subject_id = t.id
  WHERE t.app_id IN ${ids} GROUP BY t.app_id`,
);

export const waitingMessagesOfTopic = numberBy(
  (ids) => sql`
  SELECT topic_id AS owner, COUNT(DISTINCT message_id) AS n FROM deliveries WHERE topic_id IN ${ids} AND task_id = 0 GROUP BY topic_id`,
);

export const runningOfSchedule = numberBy(
  (ids) => sql`
  SELECT id AS owner, EXISTS (SELECT 1 FROM runs WHERE schedule_id = schedules.id AND state = 'RUNNING') AS n FROM schedules WHERE id IN ${ids}`,
);

/** Each level of each category, with the schedules at or below it. */
export const categoriesOfApp: Batch<number, Map<string, number>> = async (reader, ids) => {
  const rows = await reader.rows<{ appId: number; category: string; n: number }>(sql`
    SELECT app_id AS appId, category, COUNT(*) AS n FROM schedules
    WHERE app_id IN ${ids} AND tombstone = 0 AND category IS NOT NULL GROUP BY app_id, category ORDER BY category`);
  const trees = new Map(ids.map((id) => [id, new Map<string, number>()]));
  for (const { appId, category, n } of rows) {
    const tree = trees.get(appId);
    category.split("/").forEach((_, depth, levels) => {
      const path = levels.slice(0, depth + 1).join("/");
      tree?.set(path, (tree.get(path) ?? 0) + n);
    });
  }
  return trees;
};
