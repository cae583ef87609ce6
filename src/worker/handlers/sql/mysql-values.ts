import { type FieldPacket, type TypeCast, Types } from "mysql2";
import type { Value } from "./session";

/** The most that Intl rounds to. A number with no fixed scale has 31 or more. */
const MOST_FRACTION_DIGITS = 20;
const LARGEST_FLOAT = 3.4028234663852886e38;

/** The driver makes objects of these, and drops a shape's kind and its SRID. The server's bytes lose nothing. */
export const typeCast: TypeCast = (field, next) =>
  field.type === "GEOMETRY" || field.type === "VECTOR" ? field.buffer() : next();

/** A FLOAT comes widened to a double, 19.99 as 19.989999771118164. This is the shortest number that is that FLOAT. */
function shortestFloat(widened: number): number {
  for (let digits = 6; ; digits++) {
    const short = Number(widened.toPrecision(digits));
    if (short === widened || (Math.fround(short) === widened && Math.abs(short) <= LARGEST_FLOAT)) return short;
  }
}

function roundingTo(decimals: number): (value: Value) => number {
  const options = { maximumFractionDigits: decimals, roundingMode: "halfEven", useGrouping: false } as const;
  const format = new Intl.NumberFormat("en-US", options);
  return (value) => Number(format.format(value as number));
}

/** What turns the driver's value for a column into the one that the database shows, if they differ. */
export function correctionFor({
  columnType,
  decimals,
}: Pick<FieldPacket, "columnType" | "decimals">): ((value: Value) => Value) | undefined {
  const isFloating = columnType === Types.FLOAT || columnType === Types.DOUBLE;
  if (isFloating && decimals <= MOST_FRACTION_DIGITS) return roundingTo(decimals);
  if (columnType === Types.FLOAT) return (value) => shortestFloat(value as number);
  if (columnType === Types.BIT) return (value) => BigInt(`0x0${(value as Buffer).toString("hex")}`);
  if (columnType === Types.LONGLONG) return (value) => (typeof value === "string" ? BigInt(value) : value);
  return undefined;
}

/** The driver binds a number as a DOUBLE, which from 16 digits on a text column would keep as "1.8e15". */
const isLong = (value: Value) => Number.isSafeInteger(value) && Math.abs(value as number) >= 1e15;

/** A long number goes as text, which the server compares exactly with a column of numbers or of text. */
export const bound = (values: Value[]) =>
  values.map((value) => {
    if (value instanceof Uint8Array) return Buffer.from(value);
    return typeof value === "bigint" || isLong(value) ? String(value) : value;
  });
