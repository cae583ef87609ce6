import { Types } from "mysql2";
import { fitsDouble } from "../../client/json";
import { correctionFor } from "./mysql-values";
import type { Value } from "./session";

const NUMBER = /^[+-]?(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i;

const textOf = (value: Value) => (value === null || value instanceof Uint8Array ? "" : String(value).trim());

function hasFraction(text: string): boolean {
  const [, whole = "", fraction = "", exponent = 0] = NUMBER.exec(text) ?? [];
  return /[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent))));
}

/** Whether a FLOAT or a DOUBLE would show another number than it was given. */
function floatingTest(isFloat: boolean, decimals = Infinity): (text: string) => boolean {
  const shown = correctionFor({ columnType: isFloat ? Types.FLOAT : Types.DOUBLE, decimals });
  return (text) => {
    const given = Number(text);
    if (text === "" || !Number.isFinite(given)) return false;
    const stored = isFloat ? Math.fround(given) : given;
    // A double is its own shortest text, even as a whole number past 2^53.
    if (String(given) !== text && !fitsDouble(text)) return true;
    return (stored !== given || decimals !== Infinity) && (shown?.(stored) ?? stored) !== given;
  };
}

/** Tells the values that a column rounds with no warning, in any mode. Of a DECIMAL the server warns by itself. */
function roundingTest(type: string): ((text: string) => boolean) | undefined {
  const [, name = "", length = 0, decimals] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(type.toLowerCase()) ?? [];
  if (/^((tiny|small|medium|big)?int|year|bit)$/.test(name)) return hasFraction;
  if (name === "float" || name === "double") return floatingTest(name === "float", decimals ? +decimals : undefined);
  if (!/^(datetime|timestamp|time)$/.test(name)) return undefined;
  const finer = new RegExp(`\\d\\.\\d{${length}}0*[1-9]\\d*(Z|[+-][\\d:]+)?$`);
  return (text) => finer.test(text);
}

/** The server would store a number that comes as text by its characters in a BIT, and 0 as 2000 in a YEAR. */
function conversion(type: string): ((value: Value) => Value) | undefined {
  if (/^year/i.test(type)) return (value) => (typeof value === "bigint" ? Number(value) : value);
  if (!/^bit/i.test(type)) return undefined;
  return (value) => {
    if (value instanceof Uint8Array || !/^\d+$/.test(String(value))) return value;
    const hex = BigInt(value as string).toString(16);
    return Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, "hex");
  };
}

/** Prepares values for a column of this type, and calls `rounded` at the first that it will round. */
export function mysqlAdapter(type: string, rounded: () => void): ((value: Value) => Value) | undefined {
  const [rounds, convert] = [roundingTest(type), conversion(type)];
  if (!rounds) return convert;
  let told = false;
  return (value) => {
    if (!told && (told = rounds(textOf(value)))) rounded();
    return convert ? convert(value) : value;
  };
}
