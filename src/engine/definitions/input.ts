import type { Check } from "../../rules/input/checks";
import { checksOf } from "../../rules/settings/setting";
import { LABELS } from "../../rules/settings/shared";
import { asGiven } from "../../rules/settings/types";

/** A create's or update's input: a field left out keeps its value, and null clears it. */
export type Input<T, Field extends keyof T> = { [F in Field]?: T[F] | null };
export type Checks<T, Field extends keyof T> = { [F in Field]: Check<NonNullable<T[F]>> };

export { asGiven };

export const DEFINITION_CHECKS = { ...checksOf(LABELS), enabled: asGiven };

/** `cleared` holds what null turns each field into. */
export function applyInput<T, Field extends keyof T & string>(
  target: T,
  input: Input<T, NoInfer<Field>>,
  checks: Checks<T, Field>,
  cleared: Pick<T, NoInfer<Field>>,
): T {
  for (const field of Object.keys(checks) as Field[]) {
    const value = input[field];
    if (value !== undefined) target[field] = value === null ? cleared[field] : checks[field](field, value);
  }
  return target;
}
