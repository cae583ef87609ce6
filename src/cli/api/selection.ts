import type { Settings } from "../../rules/settings/setting";

/** The GraphQL selection that reads these settings. `ofReference` is what to read of a thing that one of them names. */
export function selectionOf(settings: Settings, ofReference = "name"): string {
  const fields = Object.entries(settings).map(([field, { type }]) => {
    const item = type.kind === "list" ? type.item : type;
    if (item.kind === "object") return `${field} { ${selectionOf(item.fields, ofReference)} }`;
    return item.kind === "reference" ? `${field} { ${ofReference} }` : field;
  });
  return fields.join(" ");
}
