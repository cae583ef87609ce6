import { types } from "node:util";

/** Describes the first setting that JSON would write as null, which a gateway takes to mean the default. */
export function findNonValue(settings: object): string | undefined {
  for (const [name, value] of Object.entries(settings)) {
    if (typeof value === "number" && !Number.isFinite(value)) return `${name}: is ${value}. Give a finite number.`;
    if (types.isDate(value) && Number.isNaN(value.getTime())) return `${name}: is an invalid Date. Give a valid one.`;
  }
  return undefined;
}
