import { setTimeout } from "node:timers/promises";
import { format } from "mysql2";
import { QueryFailedError, type DataSource, type QueryRunner } from "typeorm";
import { Refusal } from "../../rules";
import type { Connector, Work } from "../connector";
import type { MysqlLocation } from "../location";
import { DISCONNECTED, READ_ONLY, type Trouble } from "../trouble";
import { mariadbDialect, mysqlDialect } from "./dialect";
import { LOCK_WAIT_SECONDS, Pool } from "./pool";
import { Probe } from "./probe";
import { checkServer, PACKET_ADVICE, type Server } from "./server-settings";
import { PACKET_TOO_LARGE, troubleOf } from "./trouble";

const MIGRATION_LOCK = "CONCAT('tickgate.', LEFT(DATABASE(), 50))";
const MIGRATION_WAIT_SECONDS = 3600;
/** Every refused write asks for a pulse, and on a read-only server each pulse is a new login. */
const READ_ONLY_PAUSE_MS = 100;

async function withMigrationLock<T>(runner: QueryRunner, work: Work<T>): Promise<T> {
  const [{ held }] = (await runner.query(`SELECT GET_LOCK(${MIGRATION_LOCK}, ${MIGRATION_WAIT_SECONDS}) AS held`)) as [
    { held: number },
  ];
  if (held !== 1) throw new Error("another gateway has been migrating it for an hour");
  try {
    // A change to a table waits for every transaction that has read it, a running dump's included.
    await runner.query(`SET lock_wait_timeout = ${MIGRATION_WAIT_SECONDS}`);
    return await work(runner);
  } finally {
    // A connection that is gone has let go of the lock.
    await runner.query(`DO RELEASE_LOCK(${MIGRATION_LOCK})`).catch(() => undefined);
    await runner.query(`SET lock_wait_timeout = ${LOCK_WAIT_SECONDS}`).catch(() => undefined);
  }
}

/** The server hangs up on a statement that is too long, often before its reason has been read. */
function wasTooLong({ query, parameters, driverError }: QueryFailedError, { packetBytes }: Server): boolean {
  if ((driverError as { errno?: number }).errno === PACKET_TOO_LARGE) return true;
  return troubleOf(driverError) === DISCONNECTED && Buffer.byteLength(format(query, parameters as [])) > packetBytes;
}

function connectorFor(dataSource: DataSource, server: Server, probe: Probe, pool: Pool): Connector {
  const tables = dataSource.entityMetadatas.map((entity) => entity.tableName);
  let wasReadOnly = false;

  async function use<T>(work: Work<T>): Promise<T> {
    try {
      return await pool.use(work);
    } catch (error) {
      if (!(error instanceof QueryFailedError)) throw error;
      const failed = error as QueryFailedError;
      if (troubleOf(failed.driverError) === READ_ONLY) pool.retire();
      if (!wasTooLong(failed, server)) throw error;
      const reason = `This is too large for the database, and nothing was saved. ${PACKET_ADVICE}.`;
      throw new Refusal("LIMIT_EXCEEDED", reason);
    }
  }

  async function look(): Promise<Trouble | null> {
    if (wasReadOnly) await setTimeout(READ_ONLY_PAUSE_MS);
    const obstacle = (await probe.readState()) ?? (await probe.tryWriting(tables));
    // Connections that were opened while it was read-only may lead to the old server too.
    if (obstacle === READ_ONLY || wasReadOnly) pool.retire();
    wasReadOnly = obstacle === READ_ONLY;
    if (wasReadOnly) probe.hangUp();
    return obstacle;
  }

  return {
    dataSource,
    dialect: server.isMariadb ? mariadbDialect : mysqlDialect,
    warnings: server.warnings,
    use,
    useAlone: (work) => use((runner) => withMigrationLock(runner, work)),
    now: () => probe.now(),
    async pulse() {
      try {
        // The second look is on a new connection, so that one that is cut or was left behind is no outage.
        const first = await look().catch(() => DISCONNECTED);
        const obstacle = first === DISCONNECTED || first === READ_ONLY ? await look() : first;
        pool.resume();
        return obstacle;
      } catch (error) {
        const outage = Object.assign(new Error("The database does not answer", { cause: error }), { fatal: true });
        pool.suspend(outage);
        throw outage;
      }
    },
    troubleOf,
    async close() {
      probe.close();
      await pool.close();
    },
  };
}

export async function connectMysql(location: MysqlLocation, dataSource: DataSource): Promise<Connector> {
  const [probe, pool] = [new Probe(location), new Pool(dataSource)];
  try {
    const server = checkServer(await probe.readVariables());
    const obstacle = await probe.readState();
    if (obstacle) throw new Error(`it ${obstacle.state}`);
    await dataSource.initialize();
    return connectorFor(dataSource, server, probe, pool);
  } catch (error) {
    probe.close();
    await pool.close();
    throw error;
  }
}
