import { overLimit } from "../../rules";

/** Parsing makes some 60 bytes of each "{}", so 8 MB of them would fill a small heap. */
const MOST_CONTAINERS = 1_000_000;
const CONTAINER_BYTES = 32;
const SMALL_BYTES = 16 * 1024;
const [QUOTE, BACKSLASH, BRACKET, BRACE] = Buffer.from('"\\[{');

/** What parsing a JSON text will add to its weight, found without parsing it. Refuses one that would take too much. */
export function parsedBytes(json: Buffer): number {
  if (json.length <= SMALL_BYTES) return 0;
  let containers = 0;
  let quoted = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) quoted = !quoted;
    else if (byte === BACKSLASH) at++;
    else if (!quoted && (byte === BRACKET || byte === BRACE)) containers++;
  }
  if (containers > MOST_CONTAINERS)
    throw overLimit("request", `has over ${MOST_CONTAINERS} objects and lists. Split it into several calls.`);
  return containers * CONTAINER_BYTES;
}
