import { checkKey } from "../../rules/input/checks";
import { checkJson, ExactNumber, isJsonObject, parseJson, type Json } from "../../rules/values/json";
import { badInput, quote } from "../../rules/input/refusal";
import { messageOf } from "../../worker/client/request-error";
import { readText } from "../text/text-file";

export interface PayloadFlags {
  file?: string;
  idempotencyKey?: string;
  idempotencyField?: string;
}

export interface Item {
  payload?: Json;
  key?: string;
}

/** A payload, and the words that lead a person to it. */
type PayloadWithPlace = [place: string, payload: Json];

export function readJson(place: string, text: string): Json {
  try {
    return parseJson(text) as Json;
  } catch (error) {
    throw badInput(place, `is not JSON: ${messageOf(error)}`);
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A file is one JSON value, in which an array is the list of payloads, or else it has a payload on each line. */
function readPayloads(file: string): PayloadWithPlace[] {
  const name = file === "-" ? "standard input" : file;
  const text = readText(file);
  const lines = text.split("\n").flatMap((line, at) => (line.trim() ? { line, number: at + 1 } : []));
  const namedAsLines = /\.(jsonl|ndjson)$/i.test(name);
  const opensWithValue = lines[0] === undefined || isJson(lines[0].line);
  // One line that is an array could be a list or a payload, and a broken first line could open either form.
  const byLine = lines.length === 1 ? namedAsLines : opensWithValue || (namedAsLines && !isJson(text));
  if (byLine) return lines.map(({ line, number }) => [`${name}:${number}`, readJson(`${name}:${number}`, line)]);
  const whole = readJson(name, text);
  return Array.isArray(whole) ? whole.map((payload, at) => [`${name}, item ${at + 1}`, payload]) : [[name, whole]];
}

function keyIn([place, payload]: PayloadWithPlace, field: string): string {
  const key = isJsonObject(payload) ? payload[field] : undefined;
  if (typeof key === "string" || typeof key === "number" || key instanceof ExactNumber)
    return checkKey(`${place}, ${field}`, String(key));
  throw badInput(place, `has no text or number in the field ${quote(field)}, which --idempotency-field names.`);
}

/** What the command line gives to send. All of it is checked here, so that a bad line stops the first from going. */
export function itemsOf(text: string | undefined, flags: PayloadFlags, nullable: boolean): Item[] {
  const { file, idempotencyKey, idempotencyField } = flags;
  if (text !== undefined && file !== undefined) throw new Error("Give a payload or --file, not both.");
  const placed: PayloadWithPlace[] =
    file === undefined ? [["payload", text === undefined ? null : readJson("payload", text)]] : readPayloads(file);
  return placed.map(([place, payload]) => {
    checkJson(place, payload);
    if (payload === null && !nullable)
      throw badInput(place, "is missing or null, which a message cannot be. Give {} for an empty one.");
    return {
      payload,
      key: idempotencyField === undefined ? idempotencyKey : keyIn([place, payload], idempotencyField),
    };
  });
}
