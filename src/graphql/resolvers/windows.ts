import { Arg, Ctx, FieldResolver, Int, Resolver, Root } from "type-graphql";
import { readRecentWindows } from "../../engine";
import { about, DateTime, Job, NonNull, nullable, OutputType, Task } from "../../entities";
import { checkCount, type RecentWindow } from "../../rules";
import type { Context } from "../context/context";
import { Relation } from "./loaded-fields";

@OutputType("A window that a DATA job has cut, or a stretch of its time that has no task.")
class DataWindow implements RecentWindow {
  @NonNull(DateTime, "Inclusive.")
  start!: number;

  @NonNull(DateTime, "Exclusive.")
  end!: number;

  taskId!: number | null;
}

@Resolver(() => Job)
export class JobWindowsResolver {
  @FieldResolver(
    () => [DataWindow],
    about(
      "A DATA job's last windows, oldest first, as they were cut. Time with no task is divided by its present step or cron. Empty for other modes.",
    ),
  )
  windows(
    @Root() job: Job,
    @Arg("count", () => Int, nullable("How many: 10 unless given, 1,000 at most.")) count: number | null,
    @Arg("before", () => DateTime, nullable("Those that end at or before this. Default: nextDataTime."))
    before: number | null,
    @Ctx() { reader, store }: Context,
  ) {
    const size = checkCount("count", count ?? 10);
    return job.mode === "DATA"
      ? readRecentWindows(reader, job, Math.min(before ?? Infinity, store.clock.now()), size)
      : [];
  }
}

@Resolver(() => DataWindow)
@Relation(
  "task",
  Task,
  nullable("Its own task, or a newer backfill's that overlaps it, unless its own holds back the watermark."),
)
export class DataWindowResolver {}
