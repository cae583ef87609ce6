import { readVisitsBefore, type Reader } from "../../database";
import { Task, type Visit } from "../../entities";
import { distinct, groupBy, pluck, slices, weight, type Json } from "../../rules";
import type { RunCache } from "../transaction/run-cache";
import { keepVisits, readKnownVisits } from "./long-runs";
import { inputVisits } from "./visits";

type InputVisit = Pick<Visit, "runId" | "step" | "taskId" | "outputBytes">;

/** For each task, the visits whose outputs it gets. Also says which of the runs have a snapshot. */
async function readInputVisits(reader: Reader, cache: RunCache, tasks: Task[]) {
  const known = await readKnownVisits(reader, cache, distinct(pluck(tasks, "runId")));
  for (const [runId, visits] of known) {
    reader.spend(visits.length, 0);
    keepVisits(cache, runId, visits);
  }
  const others = tasks.filter(({ runId }) => !known.has(runId ?? 0));
  const read = groupBy(await readVisitsBefore(reader, others), (visit) => visit.runId);
  const sources = new Map<number, InputVisit[]>();
  for (const { id, runId } of tasks) {
    const visits = known.get(runId ?? 0) ?? read.get(runId ?? 0) ?? [];
    const own = visits.findLast(({ taskId }) => taskId === id);
    if (own) sources.set(id, inputVisits(visits, own.finishedBefore));
  }
  return { sources, known };
}

/** By task. The output of a step that has succeeded never changes, so a long run's are kept for its later steps. */
async function readOutputs(reader: Reader, cache: RunCache, visits: InputVisit[], keeps: (runId: number) => boolean) {
  const kept = cache.parts.outputs;
  const outputs = new Map<number | null, Json>();
  const missing = new Map<number, InputVisit>();
  for (const visit of visits) {
    const { taskId, outputBytes } = visit;
    if (taskId === null || outputBytes === 0 || outputs.has(taskId)) continue;
    const found = kept.get(taskId);
    outputs.set(taskId, found?.output ?? null);
    if (found) reader.spend(1, outputBytes);
    else missing.set(taskId, visit);
  }
  for (const { id, output } of await reader.byIds(Task, missing.keys(), ["id", "output"])) {
    const visit = missing.get(id);
    outputs.set(id, output);
    if (visit && keeps(visit.runId)) kept.set(id, { output, bytes: visit.outputBytes });
  }
  return outputs;
}

/** The inputs of tasks in runs. They are read from the earlier tasks, and stored nowhere else. Not for use in a transaction. */
export async function readInputs(reader: Reader, cache: RunCache, tasks: readonly Task[]): Promise<Map<Task, Json>> {
  const inputs = new Map<number, Json>();
  for (const some of slices(tasks, (task) => weight(1, task.bytes))) {
    const { sources, known } = await readInputVisits(reader, cache, some);
    const outputs = await readOutputs(reader, cache, [...sources.values()].flat(), (runId) => known.has(runId));
    for (const [taskId, visits] of sources) {
      // With no prototype it is a hash table from the start, which fills several times as fast.
      const byStep = Object.create(null) as Record<string, Json>;
      for (const visit of visits) byStep[visit.step] = outputs.get(visit.taskId) ?? null;
      inputs.set(taskId, byStep);
    }
  }
  return new Map(tasks.map((task) => [task, inputs.get(task.id) ?? {}]));
}
