import type { Readable } from "node:stream";
import { shortenBytes, TEXT_BYTES } from "../runtime/shorten";

const [NEWLINE, RETURN] = [0x0a, 0x0d];

/** Logs a stream line by line, and keeps the last that is not blank. Of an endless line it holds just the two ends. */
export function logLines(stream: Readable, log: (line: string) => void): { last: string | null } {
  const seen: { last: string | null } = { last: null };
  let pending = Buffer.alloc(0);
  let gone = 0;
  const emit = (bytes: Buffer) => {
    const line = shortenBytes(bytes.at(-1) === RETURN ? bytes.subarray(0, -1) : bytes, TEXT_BYTES, gone);
    gone = 0;
    if (line.trim() !== "") seen.last = line;
    log(line);
  };
  stream.on("data", (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    let start = 0;
    for (let end; (end = pending.indexOf(NEWLINE, start)) >= 0; start = end + 1) emit(pending.subarray(start, end));
    pending = pending.subarray(start);
    if (pending.length <= 2 * TEXT_BYTES) return;
    gone += pending.length - 2 * TEXT_BYTES;
    pending = Buffer.concat([pending.subarray(0, TEXT_BYTES), pending.subarray(-TEXT_BYTES)]);
  });
  stream.on("close", () => pending.length > 0 && emit(pending));
  return seen;
}
