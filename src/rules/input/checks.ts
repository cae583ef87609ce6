import { LIMITS } from "../limits/limits";
import { badInput, overLimit, quote } from "./refusal";

// Marks are part of the letters in scripts such as Devanagari and Thai.
const NOT_IN_A_NAME = /[^\p{L}\p{M}\p{Nd}_.:-]/u;

export function checkText(field: string, text: string, most: number = LIMITS.textLength): string {
  if (text.length > most && (text.length > 2 * most || [...text].length > most)) {
    throw overLimit(field, `is longer than ${most} characters. Shorten it.`);
  }
  if (!text.isWellFormed()) throw badInput(field, "holds half of a surrogate pair, which is not text. Remove it.");
  return text;
}

export function checkName(field: string, name: string): string {
  if (name === "") throw badInput(field, "is empty. Give a name.");
  const [stray] = NOT_IN_A_NAME.exec(checkText(field, name, LIMITS.nameLength)) ?? [];
  if (stray !== undefined) {
    throw badInput(field, `${quote(name)} holds ${quote(stray)}. A name takes letters, digits and _ . : - only.`);
  }
  return name;
}

/** A one-line value such as a title, a host or a category. */
export const checkLabel = (field: string, label: string): string => checkText(field, label, LIMITS.keyLength);

export function checkKey(field: string, key: string): string {
  if (key === "") throw badInput(field, "is empty. Give a key, or leave it out.");
  return checkLabel(field, key);
}

export type Check<T> = (field: string, value: T) => T;

export interface Bounds {
  least: number;
  most: number;
}

export function between(least: number, most: number): Check<number> & Bounds {
  const check: Check<number> = (field, value) => {
    if (value >= least && value <= most) return value;
    throw badInput(field, `is ${value}, but must be from ${least} to ${most}.`);
  };
  return Object.assign(check, { least, most });
}

export function checkItems<T>(field: string, items: T[], most: number = LIMITS.itemsPerCall): T[] {
  if (items.length > most) throw overLimit(field, `has ${items.length} items, over the limit of ${most}. Send fewer.`);
  return items;
}

/** A number of items that the caller asks for. */
export function checkCount(field: string, count: number, least = 0): number {
  if (count > LIMITS.itemsPerCall) {
    throw overLimit(field, `is ${count}, over the limit of ${LIMITS.itemsPerCall}. Ask for fewer.`);
  }
  return between(least, LIMITS.itemsPerCall)(field, count);
}

export function optional<T>(check: Check<T>, field: string, value: T | null | undefined): T | null {
  return value == null ? null : check(field, value);
}

export function checkOrder(startField: string, start: number | null, endField: string, end: number | null): void {
  if (start === null || end === null || start < end) return;
  const [from, to] = [start, end].map((time) => new Date(time).toISOString());
  throw badInput(endField, `${to} is not after ${startField} (${from}). Give a later time.`);
}

const YEAR_SECONDS = 366 * 86_400;
export const checkPriority = between(0, 999);
export const checkRetries = between(0, 1_000_000);
export const checkDelay = between(0, 10 * YEAR_SECONDS);
export const checkDuration = between(0.001, YEAR_SECONDS);
export const checkPositive = between(1, 2 ** 31 - 1);
export const checkRetention = between(1, 36_500);
