import { readFileSync } from "node:fs";

const STANDARD_INPUT = 0;

/** A file's text, without a BOM and with plain line ends. The name "-" is standard input. */
export function readText(file: string): string {
  const bytes = readFileSync(file === "-" ? STANDARD_INPUT : file);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text.replace(/\r\n?/g, "\n");
  } catch {
    // The decoder's message names neither the file nor the fix.
  }
  throw new Error(`${file}: is not UTF-8 text. Save it as UTF-8.`);
}
