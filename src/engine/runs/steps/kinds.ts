import { badInput, stepField, type StepDraft } from "../../../rules";
import { childRunStep } from "./child-run-step";
import type { StepKind } from "./step-kind";
import { taskStep } from "./task-step";

/** In the order in which they start: schedules are locked before tasks. */
export const STEP_KINDS: readonly StepKind[] = [childRunStep, taskStep];

/** Refuses a draft that is of no kind, or of several. */
export function kindOfDraft(draft: StepDraft): StepKind {
  const [kind, other] = STEP_KINDS.filter(({ field }) => draft[field] != null);
  if (kind && !other) return kind;
  const list = (part: "noun" | "field", word: string) =>
    STEP_KINDS.map((each) => each[part])
      .reverse()
      .join(word);
  throw badInput(
    stepField(draft, "job"),
    `a step runs ${list("noun", " or ")}. Give exactly one of ${list("field", " and ")}.`,
  );
}
