import { CALL_BYTES, CALL_ITEMS } from "./protocol";

/** One item of a call, serialised once however often it is sent. */
export interface Encoded {
  json: string;
  bytes: number;
}

/** Splits items, in order, into the fewest lists that each fit one call. */
export function intoCalls<Item extends Encoded>(items: Item[]): Item[][] {
  const calls: Item[][] = [];
  let call: Item[] = [];
  let room = 0;
  for (const item of items) {
    if (item.bytes >= room || call.length === CALL_ITEMS) {
      calls.push((call = []));
      room = CALL_BYTES;
    }
    call.push(item);
    room -= item.bytes + ",".length;
  }
  return calls;
}

export const jsonList = (items: Encoded[]): string => `[${items.map((item) => item.json).join(",")}]`;
