// Valid YAML that says something other than its writer meant. Each function returns the cause and the fix, if any.
import { type Document, isAlias, isMap, isScalar, isSeq, type Pair, type Scalar, type YAMLMap } from "yaml";
import { readNumber } from "./numbers";

const ESCAPED_OR_QUOTED = /\\.|"(?:[^"\\]|\\.)*"|'[^']*'/gs;
/** A zero in front, as in 01.10, -007 and 0x1F, or a hash such as 12345e7. Digits alone are text, and 1e6 is meant. */
const LIKE_A_CODE = /^(?!\d+$)[+-]?0[\dx]|^\d{2,}e\d+$|^\de\d{4,}$/i;

/** Outside the user's own JSON, a stray key is refused as unknown. */
export function misreadMapping({ items, flow }: YAMLMap, isData: boolean): string | undefined {
  const bare = flow ? items.find(({ value }) => value === null) : undefined;
  if (!bare) return undefined;
  const key = isScalar(bare.key) ? (bare.key.source ?? "") : "";
  if (items.length === 1 && /^(dt|datatime|end)\b/i.test(key))
    return `YAML reads this template as a mapping. Write it in quotes: "{${key}}"`;
  if (!isData) return undefined;
  return "has a key with no value inside { }. Put a space after each colon, and quotes around text with a comma or a brace.";
}

export function misreadCode(
  { type, source = "", range }: Scalar,
  file: string,
  isCommand: boolean,
): string | undefined {
  if (type !== "PLAIN" || !range) return undefined;
  const [start, end] = range;
  const [openQuote] = /["']/.exec(source.replace(ESCAPED_OR_QUOTED, "")) ?? [];
  const [comment = ""] = /^[ \t]+#.*/.exec(file.slice(end)) ?? [];
  if (openQuote !== undefined && comment.includes(openQuote))
    return "is cut short at a #, which YAML reads as a comment. Write it as a block after |.";
  // Programs that write YAML wrap a long value too, but they begin it beside its key.
  const belowKey = file.slice(file.lastIndexOf("\n", start) + 1, start).trim() === "";
  if (isCommand && belowKey && file.slice(start, end).includes("\n"))
    return "has lines that YAML joins into one command. Put | after the colon to keep them apart, or > to join them.";
  return undefined;
}

export function misreadTag({ tag = "" }: { tag?: string }): string | undefined {
  const [, name] = /:(binary|omap|pairs|set)$/.exec(tag) ?? [];
  return name && `has the tag !!${name}, whose value JSON cannot hold. Write it as text, a list or a mapping.`;
}

export function misreadPair({ key, value }: Pair, document: Document): string | undefined {
  // With no value it is the inside of doubled braces, for which misreadMapping has the better message.
  if (!isScalar(key) && value !== null) return "has a key that is not text. Put the key in quotes.";
  if (!isScalar(key) || key.source !== "<<" || key.type !== "PLAIN") return undefined;
  const merged = (isSeq(value) ? value.items : [value]).map((one) => (isAlias(one) ? one.resolve(document) : one));
  const isFit = (one: unknown) => one == null || isMap(one) || (isScalar(one) && one.value === null);
  return merged.every(isFit) ? undefined : 'merges what is not a mapping. Give it one, or write the key as "<<".';
}

export function misreadAnchor({ anchor, type, source }: Scalar): string | undefined {
  if (anchor === undefined || type !== "PLAIN" || source !== "") return undefined;
  return "begins with &, so YAML reads it as an anchor. Put it in single quotes, or write null after the anchor.";
}

/** In the user's own JSON, where null and a number are as valid as the text that was meant. */
export function misreadData({ type, tag, value, source = "", range }: Scalar, file: string): string | undefined {
  if (type !== "PLAIN" || !range) return undefined;
  if (source === "" && /^[ \t]*#\w/.test(file.slice(range[1])))
    return "begins with #, so YAML reads it as a comment. Put it in quotes, or write null before the comment.";
  if (/^\+\d{7,}$/.test(source)) return `loses its +. Write it in quotes: "${source}", or remove the +.`;
  if (typeof value !== "number" || tag !== undefined || !LIKE_A_CODE.test(source)) return undefined;
  return `is read as the number ${String(readNumber(source))}. Write it in quotes: "${source}", or as a plain number.`;
}
