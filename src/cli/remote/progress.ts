import { setTimeout } from "node:timers/promises";
import { Presets, SingleBar } from "cli-progress";
import { remark } from "../text/terminal";
import { warnIfNoWorker } from "./follow";
import { DETAILS } from "./show";
import type { Session } from "../api/session";
import { read, type Target } from "./targets";
import type { TaskCounts } from "./views";

export interface Backfill {
  id: string;
  from: string;
  to: string;
  nextDataTime: string | null;
  cancelled: boolean;
  taskCounts: TaskCounts;
}

const POLL_MS = 500;
const LINE_EVERY_MS = 10_000;

/** Windows are cut a thousand at a time, so until the last is, the total is scaled up from the range cut so far. */
function progressOf({ from, to, nextDataTime, taskCounts }: Backfill) {
  const cut = Object.values(taskCounts).reduce((sum, count) => sum + count);
  const done = cut - taskCounts.pending - taskCounts.running;
  const share = (Date.parse(nextDataTime ?? to) - Date.parse(from)) / (Date.parse(to) - Date.parse(from));
  const total = cut === 0 ? 0 : Math.round(cut / share);
  const words = `${done} of ${nextDataTime === null ? "" : "about "}${total} windows, ${taskCounts.failed} failed`;
  return { done, total, words, ended: nextDataTime === null && done === cut };
}

/** Shows a backfill's progress until it has ended: as a bar on a terminal, and elsewhere as a line now and then. */
export async function followBackfill(session: Session, target: Target<"backfill">, until: AbortSignal): Promise<void> {
  const look = async () => progressOf(await read<Backfill>(session, target, DETAILS.backfill.fields));
  let progress = await look();
  if (progress.ended) return;
  await warnIfNoWorker(session, target);
  // With `linewrap` the bar changes no mode of the terminal, so Ctrl-C leaves nothing to restore.
  const bar = new SingleBar(
    { format: "{bar} {percentage}%  {words}", linewrap: true, barsize: 30 },
    Presets.shades_classic,
  );
  let told = { at: -Infinity, words: "" };
  bar.start(1, 0, { words: "" });
  try {
    for (; ; progress = await look()) {
      const { done, total, words, ended } = progress;
      bar.setTotal(Math.max(total, 1));
      bar.update(done, { words });
      if (ended) return;
      if (!process.stderr.isTTY && total > 0 && words !== told.words && performance.now() - told.at > LINE_EVERY_MS) {
        remark(words);
        told = { at: performance.now(), words };
      }
      await setTimeout(POLL_MS, undefined, { signal: until });
    }
  } finally {
    bar.stop();
  }
}
