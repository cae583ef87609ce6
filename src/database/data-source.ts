import { DataSource, DefaultNamingStrategy, type Logger } from "typeorm";
import * as entities from "../entities";
import type { Location } from "./location";
import { MIGRATIONS, MIGRATIONS_TABLE } from "./migrations";
import { mysqlOptions } from "./mysql/options";
import { sqliteOptions } from "./sqlite/options";

export type StatementListener = (statement: string, parameters?: unknown) => void;

class SnakeCase extends DefaultNamingStrategy {
  override columnName(property: string, given: string | undefined): string {
    return given ?? property.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  }
}

function loggerFor(logQuery: StatementListener): Logger {
  const ignore = () => undefined;
  return {
    logQuery,
    logQueryError: ignore,
    logQuerySlow: ignore,
    logSchemaBuild: ignore,
    logMigration: ignore,
    log: ignore,
  };
}

export function createDataSource(location: Location, onStatement?: StatementListener): DataSource {
  return new DataSource({
    ...(location.engine === "sqlite" ? sqliteOptions(location) : mysqlOptions(location)),
    // Of all that the folder exports, TypeORM takes the classes with @Entity.
    entities: Object.values(entities).filter((value) => typeof value === "function"),
    migrations: MIGRATIONS,
    migrationsTableName: MIGRATIONS_TABLE,
    namingStrategy: new SnakeCase(),
    logger: onStatement && loggerFor(onStatement),
  });
}
