/** Cuts text to a number of UTF-8 bytes, at a character boundary. */
export function cutText(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text.toWellFormed();
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return text.slice(0, read).toWellFormed();
}

export function cutOptional(text: string | null | undefined, bytes: number): string | null {
  return text == null ? null : cutText(text, bytes);
}

export const isoTime = (time: number): string => new Date(time).toISOString();
