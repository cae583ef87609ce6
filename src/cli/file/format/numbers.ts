import type { ScalarTag } from "yaml";
import { ExactNumber, numberOf } from "../../../rules/values/json";

const DECIMAL = /^(?:\+|(-))?0*(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;

/** A YAML number with all of its digits. Null for .inf and .nan, which JSON lacks. */
export function readNumber(source: string): number | ExactNumber | null {
  if (/^0[xo]/.test(source)) return numberOf(String(BigInt(source)));
  const [found, sign = "", whole, fraction, exponent = ""] = DECIMAL.exec(source) ?? [];
  return found ? numberOf(`${sign}${whole || "0"}${fraction ? `.${fraction}` : ""}${exponent}`) : null;
}

/** Writes an ExactNumber bare: every JSON number is a YAML number too. */
export const EXACT_NUMBER_TAG: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: readNumber,
  stringify: ({ value }) => String(value),
};
