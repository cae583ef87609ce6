import { checkLabel, checkText, type Check } from "../../rules/input/checks";
import { checkTemplates } from "../../rules/time/templates";
import { checkJson, type Json } from "../../rules/values/json";

/** A create's or update's input: a field left out keeps its value, and null clears it. */
export type Input<T, Field extends keyof T> = { [F in Field]?: T[F] | null };
export type Checks<T, Field extends keyof T> = { [F in Field]: Check<NonNullable<T[F]>> };

export const asGiven = <T>(_field: string, value: T): T => value;

export const DEFINITION_CHECKS = { displayName: checkLabel, description: checkText, enabled: asGiven };

export function checkData<T extends Json>(field: string, value: T): T {
  checkJson(field, value);
  return value;
}

export function checkTemplated<T extends Json>(field: string, value: T): T {
  checkTemplates(field, checkData(field, value));
  return value;
}

/** `cleared` holds what null turns each field into. */
export function applyInput<T, Field extends keyof T & string>(
  target: T,
  input: Input<T, NoInfer<Field>>,
  checks: Checks<T, Field>,
  cleared: T,
): T {
  for (const field of Object.keys(checks) as Field[]) {
    const value = input[field];
    if (value !== undefined) target[field] = value === null ? cleared[field] : checks[field](field, value);
  }
  return target;
}
