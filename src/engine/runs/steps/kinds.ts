import { badInput, pluck, stepField, type StepDefinition, type StepDraft } from "../../../rules";
import { childRunStep } from "./child-run-step";
import type { StepKind } from "./step-kind";
import { taskStep } from "./task-step";

/** In the order in which they start: schedules are locked before tasks. */
export const STEP_KINDS: readonly StepKind[] = [childRunStep, taskStep];

/** An older plan lacks the fields of newer kinds. */
export const kindOf = (step: StepDefinition) => STEP_KINDS.find(({ stored }) => step[stored] != null) as StepKind;

/** Refuses a draft that is of no kind, or of several. */
export function kindOfDraft(draft: StepDraft): StepKind {
  const [kind, other] = STEP_KINDS.filter(({ field }) => draft[field] != null);
  if (kind && !other) return kind;
  const list = (part: "noun" | "field", type: Intl.ListFormatType) =>
    new Intl.ListFormat("en-GB", { type }).format(pluck(STEP_KINDS, part).reverse());
  throw badInput(
    stepField(draft, "job"),
    `a step runs ${list("noun", "disjunction")}. Give exactly one of ${list("field", "conjunction")}.`,
  );
}
