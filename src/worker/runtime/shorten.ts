/** The gateway cuts a log line, a note or an error's message to this, and keeps only the start. */
export const TEXT_BYTES = 8 * 1024;
const MARK_BYTES = 64;

const continuesCharacter = (byte = 0) => byte >> 6 === 0b10;

/** Fits UTF-8 into `limit` bytes: its start, a mark and its end. `gone` bytes have been taken from its middle before. */
export function shortenBytes(text: Buffer, limit = TEXT_BYTES, gone = 0): string {
  if (text.length <= limit) return text.toString();
  let from = (limit - MARK_BYTES) / 2;
  let to = text.length - from;
  for (let steps = 0; steps < 3 && continuesCharacter(text[from]); steps++) from--;
  for (let steps = 0; steps < 3 && continuesCharacter(text[to]); steps++) to++;
  return `${text.toString("utf8", 0, from)} [${to - from + gone} bytes left out] ${text.toString("utf8", to)}`;
}

export function shorten(text: string, limit = TEXT_BYTES): string {
  return text.length * 3 <= limit ? text.toWellFormed() : shortenBytes(Buffer.from(text), limit);
}
