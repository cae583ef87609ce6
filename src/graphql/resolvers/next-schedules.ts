import { Arg, Ctx, FieldResolver, Int, Resolver, Root } from "type-graphql";
import { sql } from "../../database/sql";
import { LIVING } from "../../engine/definitions/definitions";
import { App, Schedule } from "../../entities";
import { about, nullable } from "../../entities/fields";
import { checkCount } from "../../rules/input/checks";
import type { Context } from "../context";

@Resolver(() => App)
export class NextSchedulesResolver {
  @FieldResolver(() => [Schedule], about("Its schedules that have a nextRunAt, the soonest first."))
  async nextSchedules(
    @Root() app: App,
    @Arg("count", () => Int, nullable("How many: 10 unless given, 1,000 at most.")) count: number | null,
    @Ctx() { reader, loaders }: Context,
  ) {
    const ids = await reader.values(sql`SELECT id FROM schedules
      WHERE app_id = ${app.id} AND ${LIVING} AND due_at IS NOT NULL
      ORDER BY next_slot, id LIMIT ${checkCount("count", count ?? 10)}`);
    return loaders.findAll(Schedule, ids);
  }
}
