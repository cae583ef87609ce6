import { badInput, formatId, quote, Refusal } from "../rules";

export const formatCursor = (event: number): string => formatId("event", event);

export function parseCursor(cursor: string): number {
  const [, digits] = /^event_(\d{1,15})$/.exec(cursor) ?? [];
  if (digits === undefined) {
    throw badInput(
      "after",
      `${quote(cursor)} is not an event cursor. Pass an event's cursor, or the eventCursor of a query.`,
    );
  }
  return Number(digits);
}

export function cursorExpired(): Refusal {
  return new Refusal(
    "CURSOR_EXPIRED",
    "is older than the event log. Query the current state with eventCursor, and subscribe from that.",
    "after",
  );
}
