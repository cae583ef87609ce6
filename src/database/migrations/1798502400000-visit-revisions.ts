import type { MigrationInterface, QueryRunner } from "typeorm";

// This file stands alone, so that no later change elsewhere can alter what it does.

const isSqlite = (runner: QueryRunner) => runner.dataSource.options.type === "better-sqlite3";

/** On MySQL each direction is one statement, which either happened or did not. */
async function hasRevision(runner: QueryRunner): Promise<boolean> {
  const found = (await runner.query(
    `SELECT 1 FROM information_schema.columns
     WHERE table_schema = DATABASE() AND table_name = 'visits' AND column_name = 'revision'`,
  )) as unknown[];
  return found.length > 0;
}

/** Finds the visits of a long run that have changed since a gateway last read them. */
export class VisitRevisions1798502400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    if (isSqlite(runner)) {
      await runner.query("ALTER TABLE visits ADD COLUMN revision INTEGER NOT NULL DEFAULT 0");
      await runner.query("DROP INDEX visits_by_run");
      await runner.query("CREATE INDEX visits_of_run ON visits (run_id, revision)");
    } else if (!(await hasRevision(runner))) {
      await runner.query(`ALTER TABLE visits ADD COLUMN revision BIGINT NOT NULL DEFAULT 0,
        DROP INDEX visits_by_run, ADD INDEX visits_of_run (run_id, revision, id)`);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    if (isSqlite(runner)) {
      await runner.query("DROP INDEX visits_of_run");
      await runner.query("CREATE INDEX visits_by_run ON visits (run_id)");
      await runner.query("ALTER TABLE visits DROP COLUMN revision");
    } else if (await hasRevision(runner)) {
      await runner.query(
        "ALTER TABLE visits DROP INDEX visits_of_run, ADD INDEX visits_by_run (run_id, id), DROP COLUMN revision",
      );
    }
  }
}
