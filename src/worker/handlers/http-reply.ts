import type { IncomingMessage } from "node:http";
import { MIMEType } from "node:util";
import zlib from "node:zlib";
import iconv from "iconv-lite";
import { messageOf } from "../client/request-error";

/** Even with every byte escaped, this much fits a task's output. */
const REPLY_BYTES = 32 * 1024;
/** What does not compress grows a little. */
const COMPRESSED_BYTES = 2 * REPLY_BYTES;

// With these options, a stream that is cut short gives what it has.
const unzip = () => zlib.createUnzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH });
const unbrotli = () => zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH });
const DECOMPRESSORS = new Map(Object.entries({ gzip: unzip, "x-gzip": unzip, deflate: unzip, br: unbrotli }));

/** Stops once it has enough, since a few bytes can stand for gigabytes. */
async function decompress(bytes: Buffer, encoding: string): Promise<Buffer> {
  if (bytes.length === 0 || encoding === "" || encoding === "identity") return bytes;
  const stream = DECOMPRESSORS.get(encoding)?.();
  if (!stream) throw new Error("it is not gzip, deflate or br");
  let kept = Buffer.alloc(0);
  for await (const chunk of stream.end(bytes)) {
    kept = Buffer.concat([kept, chunk as Buffer]);
    if (kept.length > REPLY_BYTES) break;
  }
  return kept;
}

/** The endpoint has done its work by now, so a charset that is missing or unknown is no error, and means UTF-8. */
function decoderFor(contentType = "") {
  try {
    return iconv.getDecoder(new MIMEType(contentType).params.get("charset") ?? "utf-8");
  } catch {
    return iconv.getDecoder("utf-8");
  }
}

/** Reads a reply to its end, so that a slow endpoint finishes its work, and gives the start of it as text. */
export async function readStart(reply: IncomingMessage, warn: (line: string) => void): Promise<string> {
  let sent = Buffer.alloc(0);
  for await (const chunk of reply) if (sent.length < COMPRESSED_BYTES) sent = Buffer.concat([sent, chunk as Buffer]);
  const encoding = reply.headers["content-encoding"]?.toLowerCase() ?? "";
  const bytes = await decompress(sent, encoding).catch((error) => {
    warn(`The reply is kept as it came, since its Content-Encoding ${encoding} cannot be read: ${messageOf(error)}.`);
    return sent;
  });
  const decoder = decoderFor(reply.headers["content-type"]);
  const start = decoder.write(bytes.subarray(0, REPLY_BYTES));
  // A character that the limit cuts in two is left out.
  const text = bytes.length > REPLY_BYTES ? start : start + (decoder.end() ?? "");
  if (text.includes("\uFFFD")) warn("The reply has bytes that are not text in its charset. Each is kept as \uFFFD.");
  return text;
}
