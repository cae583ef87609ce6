import { readGroupLinks } from "../../database";
import type { Schedule } from "../../entities";
import { badInput, distinct, LIMITS, quote, stepField, type StepDefinition } from "../../rules";
import type { Tx } from "../transaction/tx";

type Links = Map<number, Set<number>>;

/** The schedule, those that it leads to, those that they lead to, and so on. */
function levelsFrom(id: number, links: Links): number[][] {
  const levels: number[][] = [];
  for (let level = [id]; level.length > 0; level = distinct(level.flatMap((from) => [...(links.get(from) ?? [])])))
    levels.push(level);
  return levels;
}

/** Which of an app's schedules are steps of which. */
export class Groups {
  private readonly below: Links = new Map();
  private readonly above: Links = new Map();

  static async read(tx: Tx, appId: number): Promise<Groups> {
    const groups = new Groups();
    for (const { scheduleId, childId } of await readGroupLinks(tx, appId)) groups.link(scheduleId, childId ?? 0);
    return groups;
  }

  private link(groupId: number, childId: number): void {
    this.below.set(groupId, (this.below.get(groupId) ?? new Set<number>()).add(childId));
    this.above.set(childId, (this.above.get(childId) ?? new Set<number>()).add(groupId));
  }

  /** Refuses a group that would contain itself, or nest too deeply, counting the groups above it too. */
  add(schedule: Schedule, steps: StepDefinition[]): void {
    const height = levelsFrom(schedule.id, this.above).length;
    for (const step of steps) {
      if (step.scheduleId === null) continue;
      const levels = levelsFrom(step.scheduleId, this.below);
      if (levels.some((level) => level.includes(schedule.id))) {
        throw badInput(
          stepField(step, "schedule"),
          `would make the group ${quote(schedule.name)} contain itself. Remove the step.`,
        );
      }
      if (height + levels.length > LIMITS.groupLevels) {
        throw badInput(
          stepField(step, "schedule"),
          `would nest groups ${height + levels.length} levels deep, over the limit of ${LIMITS.groupLevels}. Flatten them.`,
        );
      }
      this.link(schedule.id, step.scheduleId);
    }
  }
}
