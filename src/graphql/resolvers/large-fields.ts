import { Ctx, FieldResolver, Resolver, Root } from "type-graphql";
import { Attempt, AuditEntry, Job, LogLine, Message, Plan, Run, Schedule, type Failure } from "../../entities";
import type { Context } from "../context/context";
import type { Loaders } from "../context/loaders";

// The fields of large columns. Their entities declare them, and a long value is read only if its field is selected.

export const errorOf = (attempt: Attempt, loaders: Loaders): Failure | null | Promise<Failure | null> =>
  loaders.filled(attempt, ["errorMessage", "errorStack"], () => attempt.error);

export async function wholePlan(id: number, loaders: Loaders): Promise<Plan> {
  return loaders.filled(await loaders.get(Plan, id), ["steps"], (plan) => plan);
}

@Resolver(() => Attempt)
class AttemptColumns {
  @FieldResolver()
  note(@Root() attempt: Attempt, @Ctx() { loaders }: Context) {
    return loaders.large(attempt, "note");
  }
}

@Resolver(() => LogLine)
class LogLineColumns {
  @FieldResolver()
  message(@Root() line: LogLine, @Ctx() { loaders }: Context) {
    return loaders.large(line, "message");
  }
}

@Resolver(() => Message)
class MessageColumns {
  @FieldResolver()
  payload(@Root() message: Message, @Ctx() { loaders }: Context) {
    return loaders.large(message, "payload");
  }
}

@Resolver(() => Job)
class JobColumns {
  @FieldResolver()
  payload(@Root() job: Job, @Ctx() { loaders }: Context) {
    return loaders.large(job, "payload");
  }
}

@Resolver(() => Schedule)
class ScheduleColumns {
  @FieldResolver()
  params(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return loaders.large(schedule, "params");
  }

  @FieldResolver()
  metadata(@Root() schedule: Schedule, @Ctx() { loaders }: Context) {
    return loaders.large(schedule, "metadata");
  }
}

@Resolver(() => Run)
class RunColumns {
  @FieldResolver()
  params(@Root() run: Run, @Ctx() { loaders }: Context) {
    return loaders.large(run, "params");
  }

  @FieldResolver()
  error(@Root() run: Run, @Ctx() { loaders }: Context) {
    return loaders.large(run, "error");
  }
}

@Resolver(() => AuditEntry)
class AuditEntryColumns {
  @FieldResolver()
  detail(@Root() entry: AuditEntry, @Ctx() { loaders }: Context) {
    return loaders.large(entry, "detail");
  }
}

export const LARGE_FIELD_RESOLVERS = [
  AttemptColumns,
  LogLineColumns,
  MessageColumns,
  JobColumns,
  ScheduleColumns,
  RunColumns,
  AuditEntryColumns,
];
