import type { Timetable } from "./slots";

export interface Window {
  start: number;
  /** Exclusive. Null only for the last slot of a TIME job whose cron has run out. */
  end: number | null;
}

/** Where the window that starts at `start` ends, or null when no window starts there. */
export function windowEnd(timetable: Timetable, start: number, endsAt: number | null): number | null {
  if (endsAt !== null && start >= endsAt) return null;
  const next = timetable.next(start);
  return next === null || endsAt === null ? (next ?? endsAt) : Math.min(next, endsAt);
}

interface WindowRequest {
  timetable: Timetable;
  cursor: number;
  /** A window is cut once its end is no later than this. */
  now: number;
  endsAt: number | null;
  room: number;
}

/** Cuts consecutive windows from the cursor: each starts where the one before it ends. */
export function cutWindows({ timetable, cursor, now, endsAt, room }: WindowRequest): {
  windows: Window[];
  cursor: number;
} {
  const windows: Window[] = [];
  while (windows.length < room) {
    const end = windowEnd(timetable, cursor, endsAt);
    if (end === null || end > now) break;
    windows.push({ start: cursor, end });
    cursor = end;
  }
  return { windows, cursor };
}
