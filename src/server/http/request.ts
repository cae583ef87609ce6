import type { IncomingMessage } from "node:http";
import { badInput, LIMITS, overLimit, parseJson } from "../../rules";
import { parsedBytes } from "../traffic/json-weight";

const requestTooLarge = () => overLimit("request", "is over the limit of 8 MB. Split it into several calls.");

/** Reads a JSON body. `weigh` may throw to refuse it. What is left of a refused body is read and dropped. */
export async function readJson(request: IncomingMessage, weigh: (bytes: number) => void): Promise<unknown> {
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw requestTooLarge();
  const body = await new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const collect = (chunk: Buffer) => {
      try {
        if ((size += chunk.length) > LIMITS.requestBytes) throw requestTooLarge();
        weigh(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        request.off("data", collect).resume();
        chunks.length = 0;
        reject(error instanceof Error ? error : new Error(String(error)));
      }
    };
    request.on("data", collect).on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    request.on("error", () => reject(badInput("request", "was cut off before its end.")));
  });
  if (!/^application\/(graphql-response\+)?json\b/i.test(request.headers["content-type"] ?? "")) {
    throw badInput(
      "content-type",
      'must be application/json. Send that header, with a body such as {"query": "{ viewer { name } }"}.',
    );
  }
  if (/\b(gzip|deflate|br|zstd|compress)\b/i.test(request.headers["content-encoding"] ?? ""))
    throw badInput("content-encoding", "is not supported. Send the body uncompressed.");
  weigh(parsedBytes(body));
  try {
    return parseJson(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch (error) {
    throw badInput("request", `the body is not JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** The variables of a GET, with their numbers exact. */
export function variablesIn(search: string): unknown {
  try {
    return parseJson(new URLSearchParams(search).get("variables") ?? "null");
  } catch (error) {
    throw badInput("variables", `is not JSON: ${(error as Error).message}`);
  }
}

/** A URL's query without the optional parameters that are blank: clients write "none" that way too. */
function withoutBlanks(search: string): string {
  const given = [...new URLSearchParams(search)].filter(
    ([name, value]) => value !== "" && !(value === "null" && (name === "variables" || name === "extensions")),
  );
  return new URLSearchParams(given).toString();
}

/** A client that is set to use a proxy names the whole URL, and some proxies pass that on. */
export function targetOf({ url = "" }: IncomingMessage): { path: string; search: string } {
  const [, path, search] = /^(?:https?:\/\/[^/?]*)?([^?]*)(.*)$/is.exec(url) ?? [];
  return { path: path || "/", search: search ? withoutBlanks(search) : "" };
}
