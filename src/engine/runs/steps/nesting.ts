import { readRunningChildren } from "../../../database";
import { distinct, pluck } from "../../../rules";
import type { RunSet } from "../run-set";

/**
 * Which schedules have a run inside which at this moment. Saved groups form no cycle, but runs keep their old steps, so
 * two groups can come to run inside each other. Each one's child would then wait for the other's run, for ever.
 */
export class Nesting {
  private readonly inside = new Map<number, Set<number>>();

  /** Reads all that runs inside these schedules, and locks it, so that no other gateway closes a cycle meanwhile. */
  static async below(runs: RunSet, scheduleIds: number[]): Promise<Nesting> {
    const nesting = new Nesting();

    for (let level = scheduleIds; level.length > 0;) {
      await runs.schedules.lockSources(level);
      const pairs = await runs.query((reader) => readRunningChildren(reader, level));
      for (const { groupId, childId } of pairs) nesting.add(groupId, childId);
      level = distinct(pluck(pairs, "childId")).filter((id) => !nesting.inside.has(id));
    }
    return nesting;
  }

  add(groupId: number, childId: number): void {
    this.inside.set(groupId, (this.inside.get(groupId) ?? new Set<number>()).add(childId));
  }

  contains(groupId: number, scheduleId: number): boolean {
    const reached = new Set([groupId]);
    for (const id of reached) for (const childId of this.inside.get(id) ?? []) reached.add(childId);
    return reached.has(scheduleId);
  }
}
