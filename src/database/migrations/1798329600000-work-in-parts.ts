import type { MigrationInterface, QueryRunner } from "typeorm";

// This file stands alone, so that no later change elsewhere can alter what it does.

/** Each is an integer that may be null. */
const COLUMNS = [
  ["runs", "deferred_at"],
  ["runs", "rounds"],
  ["topics", "heir_id"],
  ["topics", "adopted_through"],
  ["attempts", "unsuccessful_job_id"],
] as const;

/** SQLite leaves out the rows whose first column is null. */
const INDEXES = [
  { table: "runs", name: "runs_deferred", columns: ["deferred_at", "schedule_id"] },
  { table: "topics", name: "topics_to_adopt", columns: ["heir_id"] },
  { table: "attempts", name: "attempts_unsuccessful", columns: ["unsuccessful_job_id", "outcome"] },
];

const IDS_PER_UPDATE = 50_000;

const isSqlite = (runner: QueryRunner) => runner.dataSource.options.type === "better-sqlite3";

/** On MySQL, a crash may have left some of this done. On SQLite it is one transaction. */
async function exists(runner: QueryRunner, kind: "column" | "index", table: string, name: string): Promise<boolean> {
  if (isSqlite(runner)) return false;
  const view = kind === "column" ? "columns" : "statistics";
  const found = (await runner.query(
    `SELECT 1 FROM information_schema.${view} WHERE table_schema = DATABASE() AND table_name = ? AND ${kind}_name = ?`,
    [table, name],
  )) as unknown[];
  return found.length > 0;
}

async function markUnsuccessfulAttempts(runner: QueryRunner): Promise<void> {
  for (let after = 0; ;) {
    const [{ last }] = (await runner.query(
      `SELECT MAX(id) AS last FROM (SELECT id FROM attempts WHERE id > ${after} ORDER BY id LIMIT ${IDS_PER_UPDATE}) part`,
    )) as [{ last: number | null }];
    if (last === null) return;
    await runner.query(
      `UPDATE attempts SET unsuccessful_job_id = job_id WHERE id > ${after} AND id <= ${last} AND outcome <> 'SUCCEEDED'`,
    );
    after = last;
  }
}

/** Lets a run's steps and a topic's backlog be dealt with over several transactions, and finds a job's errors by index. */
export class WorkInParts1798329600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const sqlite = isSqlite(runner);
    for (const [table, column] of COLUMNS) {
      if (!(await exists(runner, "column", table, column)))
        await runner.query(`ALTER TABLE ${table} ADD COLUMN ${column} ${sqlite ? "INTEGER" : "BIGINT"}`);
    }
    await markUnsuccessfulAttempts(runner);
    for (const { table, name, columns } of INDEXES) {
      const keys = sqlite ? `(${columns.join()}) WHERE ${columns[0]} IS NOT NULL` : `(${columns.join()}, id)`;
      if (!(await exists(runner, "index", table, name))) await runner.query(`CREATE INDEX ${name} ON ${table} ${keys}`);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const { table, name } of INDEXES)
      await runner.query(`DROP INDEX ${name}${isSqlite(runner) ? "" : ` ON ${table}`}`);
    for (const [table, column] of COLUMNS) await runner.query(`ALTER TABLE ${table} DROP COLUMN ${column}`);
  }
}
