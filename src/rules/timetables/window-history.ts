import type { TaskState } from "../states/enums";
import { idsOf } from "../values/lists";
import { currentSlot, type Timetable } from "./slots";
import { UNRESOLVED_STATES } from "../states/transitions";

interface Range {
  start: number;
  /** Exclusive. */
  end: number;
}

export interface RecentWindow extends Range {
  taskId: number | null;
}

export interface WindowTask extends Range {
  id: number;
  state: TaskState;
  backfillId: number | null;
}

interface HistoryRequest {
  /** Divides the time that has no task. */
  timetable: Timetable;
  cursor: number;
  /** No later than the cursor. Only windows that end by then are listed. */
  before: number;
  count: number;
}

const isLive = (task: WindowTask): boolean => task.backfillId === null;
const holdsBack = (task: WindowTask): boolean => isLive(task) && UNRESOLVED_STATES.includes(task.state);
const rankOf = (task: WindowTask): number => Number(holdsBack(task)) + Number(isLive(task));

/** Leaves out the tasks whose whole time is covered by others that rank higher, or are newer. */
function visibleTasks(tasks: WindowTask[]): WindowTask[] {
  let covered: Range[] = [];
  return tasks
    .toSorted((a, b) => rankOf(b) - rankOf(a) || b.id - a.id)
    .filter(({ start, end }) => {
      const touched = covered.filter((range) => range.start <= end && range.end >= start);
      if (touched.some((range) => range.start <= start && range.end >= end)) return false;
      covered = covered.filter((range) => range.start > end || range.end < start);
      covered.push({
        start: Math.min(start, ...touched.map((range) => range.start)),
        end: Math.max(end, ...touched.map((range) => range.end)),
      });
      return true;
    });
}

/** Most slots lie as far apart as the two after them, and that guess saves a search. */
function slotBefore(timetable: Timetable, time: number, likelyGap: number): number | null {
  const guess = timetable.next(time - likelyGap - 1);
  const isLast = guess !== null && guess < time && (timetable.next(guess) ?? time) >= time;
  return isLast ? guess : currentSlot(timetable, time - 1);
}

/** The slots of a stretch that has no task, newest first. Its bounds shorten the first and the last. */
function* emptyWindows(timetable: Timetable, from: number, to: number): Generator<RecentWindow> {
  for (let end = to, gap = 0; end > from;) {
    const start = Math.max(slotBefore(timetable, end, gap) ?? from, from);
    if (start === -Infinity) return;
    yield { start, end, taskId: null };
    [gap, end] = [end - start, start];
  }
}

function* newestFirst(tasks: WindowTask[], timetable: Timetable, to: number): Generator<RecentWindow> {
  let edge = to;
  for (const { id, start, end } of visibleTasks(tasks).sort((a, b) => b.end - a.end || b.start - a.start)) {
    yield* emptyWindows(timetable, end, edge);
    yield { start, end, taskId: id };
    edge = Math.min(edge, start);
  }
  yield* emptyWindows(timetable, -Infinity, edge);
}

/** The last windows that these tasks were cut for, oldest first, with the time between them that has no task. */
export function lastWindows(tasks: WindowTask[], { timetable, cursor, before, count }: HistoryRequest): RecentWindow[] {
  const windows: RecentWindow[] = [];
  for (const window of newestFirst(tasks, timetable, Math.min(timetable.next(before - 1) ?? cursor, cursor))) {
    if (windows.length >= count) break;
    if (window.end <= before) windows.push(window);
  }
  return windows.reverse();
}

/** A backfill's task stands for the older windows that it redoes, except those that hold back the watermark. */
export function withBackfills(windows: RecentWindow[], tasks: WindowTask[]): RecentWindow[] {
  const resolved = new Set(idsOf(tasks.filter((task) => isLive(task) && !holdsBack(task))));
  const backfills = tasks.filter((task) => !isLive(task)).sort((a, b) => b.id - a.id);
  return windows.map(({ start, end, taskId }) => {
    if (taskId === null || !resolved.has(taskId)) return { start, end, taskId };
    const redone = backfills.find((task) => task.start < end && task.end > start);
    return { start, end, taskId: Math.max(redone?.id ?? 0, taskId) };
  });
}
