import { Document, isMap, isScalar, visit } from "yaml";
import { EXACT_NUMBER_TAG } from "./numbers";

/** A block does not keep white space at its start, on a line of its own, or in blank lines at its end. */
const UNFIT_FOR_BLOCK = /^\s|\n[^\S\n]+(\n|$)|\n\n$/;

/** A file's text, with a blank line between sections, and every cron in quotes so that any edit to it is safe. */
export function yamlText(contents: object, comment: string): string {
  const document = new Document(contents, { aliasDuplicateObjects: false, customTags: [EXACT_NUMBER_TAG] });
  document.commentBefore = comment.replace(/^/gm, " ");
  visit(document, {
    Pair(_, { key, value }) {
      if (isScalar(key) && key.value === "<<") key.type = "QUOTE_DOUBLE";
      if (isScalar(key) && key.value === "cron" && isScalar(value) && typeof value.value === "string")
        value.type = "QUOTE_DOUBLE";
    },
    Scalar(place, scalar) {
      const { value } = scalar;
      if (typeof value === "string" && value.includes("\n") && (place === "key" || UNFIT_FOR_BLOCK.test(value)))
        scalar.type = "QUOTE_DOUBLE";
    },
    Seq(_, list) {
      list.flow = list.items.every((item) => isScalar(item) && /^[\w.:-]+$/.test(String(item.value)));
    },
  });
  for (const { key, value } of isMap(document.contents) ? document.contents.items : []) {
    if (isScalar(key) && isMap(value)) key.spaceBefore = true;
  }
  // Quoted text stays on one line, where no white space is folded.
  return document.toString({ lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity, flowCollectionPadding: false });
}
