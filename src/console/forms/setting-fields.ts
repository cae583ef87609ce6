import type { DeclaredField } from "../api/declared-field";
import { capital } from "../ui/format";
import type { FieldSpec, Texts } from "./values";

/** How a form words some settings, by their names: a label, or a label and more. */
export type Wording<Name extends string = string> = { [N in Name]?: string | Omit<FieldSpec, "name"> };

/** The name's fields and the switch on a definition's page edit these. */
const EDITED_ELSEWHERE = ["displayName", "description", "enabled"];

/** "rateLimit.maxSeconds" becomes "Rate limit: max (seconds)". */
function labelOf(name: string): string {
  const words = name.replace(/Seconds$/, " (seconds)").replace(/[A-Z]/g, " $&");
  return capital(words.toLowerCase().replace(".", ": "));
}

/** A choice with a default has no empty option, so a new form starts with that default chosen. */
export const firstChoices = (declared: readonly DeclaredField[]): Texts =>
  Object.fromEntries(declared.flatMap((one) => (one.options && one.default ? [[one.name, one.default]] : [])));

/** Turns declared settings into a form's fields. The form places those that it knows, and `rest` has the others. */
export class SettingFields<Name extends string> {
  private readonly placed = new Set(EDITED_ELSEWHERE);

  constructor(
    private readonly declared: readonly DeclaredField<Name>[],
    private readonly of: { isNew: boolean; timed?: boolean },
  ) {}

  place(wording: Wording<Name>): FieldSpec[] {
    return Object.entries(wording as Wording).flatMap(([name, words]) => {
      this.placed.add(name);
      const own = typeof words === "string" ? { label: words } : words;
      return this.declared.filter((one) => one.name === name).map((one) => ({ ...this.specOf(one), ...own }));
    });
  }

  /** Settings that do not apply are left out of the form, `rest` included. */
  placeIf(applies: boolean, wording: Wording<Name>): FieldSpec[] {
    const specs = this.place(wording);
    return applies ? specs : [];
  }

  rest(): FieldSpec[] {
    const others = this.declared.filter(({ name }) => !this.placed.has(name));
    return others.map((one) => ({ ...this.specOf(one), hint: one.description }));
  }

  private specOf(one: DeclaredField): FieldSpec {
    const { name, kind, options, required } = one;
    return { name, label: labelOf(name), kind, options, required, placeholder: this.whenEmpty(one) };
  }

  /** An empty field gives a new definition its default, and sends null to one that exists. */
  private whenEmpty(one: DeclaredField): string | undefined {
    if (one.options) return one.default ? undefined : "Not set";
    const usual = (this.of.timed ? one.timedDefault : undefined) ?? one.default;
    if (!one.ifNull) return usual;
    return (this.of.isNew ? usual : undefined) ?? capital(one.ifNull);
  }
}
