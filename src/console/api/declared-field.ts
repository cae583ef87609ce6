/** A setting as the gateway declares it, in the terms of a form. A part of an object has a dotted name. */
export interface DeclaredField<Name extends string = string> {
  name: Name;
  /** Default: one line of text. */
  kind?: "int" | "number" | "time" | "json" | "list" | "choice" | "flag";
  options?: readonly string[];
  required?: boolean;
  default?: string;
  /** A TIME or DATA job's default, where that is another. */
  timedDefault?: string;
  /** What null means, where that is not "the default". */
  ifNull?: string;
  description: string;
}
