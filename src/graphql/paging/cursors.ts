import type { Place } from "../../database";
import type { BulkOutcome } from "../../engine";
import type { BulkResult } from "../../entities";
import { badInput, quote } from "../../rules";

export function encodeCursor(list: string, { id, name }: Place): string {
  return Buffer.from(`${list}:${id}:${name}`).toString("base64url");
}

export const bulkResult = (list: string, { count, last }: BulkOutcome): BulkResult => ({
  count,
  next: last === null ? null : encodeCursor(list, { id: last, name: "" }),
});

export function decodeCursor(list: string, field: string, cursor: string | null | undefined): Place | null {
  if (cursor == null) return null;
  const [, found, id, name = ""] =
    /^([a-z_]+):(\d{1,15}):(.*)$/s.exec(Buffer.from(cursor, "base64url").toString()) ?? [];
  if (found === list) return { id: Number(id), name };
  const cause = found === undefined ? "is not a cursor" : `is a cursor for ${found}, not for ${list}`;
  throw badInput(field, `${quote(cursor)} ${cause}. Pass one that this list gave.`);
}
