import { BREAK, Kind, OperationTypeNode, visit } from "graphql";
import type { ASTNode, DocumentNode, OperationDefinitionNode } from "graphql";
import { rootFields } from "../limits/cost";

const LONGEST_DOCUMENT = 4000;
/** Fewer digits than would overflow an Int, so that the literal means the same as an Int, a Float, an ID or JSON. */
const SHORT_INTEGER = /^(0|-?[1-9]\d{0,8})$/;

function isSafe(node: ASTNode): boolean {
  switch (node.kind) {
    case Kind.DOCUMENT:
    case Kind.OPERATION_DEFINITION:
    case Kind.SELECTION_SET:
    case Kind.FIELD:
    case Kind.ARGUMENT:
    case Kind.FRAGMENT_DEFINITION:
    case Kind.FRAGMENT_SPREAD:
    case Kind.INLINE_FRAGMENT:
    case Kind.NAMED_TYPE:
    case Kind.LIST_TYPE:
    case Kind.NON_NULL_TYPE:
    case Kind.VARIABLE:
    case Kind.STRING:
    case Kind.BOOLEAN:
    case Kind.ENUM:
      return true;
    case Kind.INT:
      return SHORT_INTEGER.test(node.value);
    case Kind.VARIABLE_DEFINITION:
      return node.defaultValue === undefined;
    // Names become properties of plain objects in the compiled code.
    case Kind.NAME:
      return node.value === "__typename" || !(node.value.startsWith("__") || node.value in {});
    default:
      return false;
  }
}

/**
 * Whether graphql-jit is known to treat the operation as graphql-js does. This lists what is allowed, and generated tests
 * compare the two on it. Every argument is then a whole variable or a plain scalar: the compiler loses variables that
 * stand inside a list or an object.
 */
export function isSafeToCompile(document: DocumentNode, operation: OperationDefinitionNode): boolean {
  if ((document.loc?.end ?? Infinity) > LONGEST_DOCUMENT) return false;
  // Compiled code would go on to a mutation's next field after one has failed.
  if (operation.operation === OperationTypeNode.MUTATION && rootFields(document, operation.selectionSet).length > 1)
    return false;
  let safe = true;
  visit(document, {
    enter(node) {
      safe = isSafe(node);
      return safe ? undefined : BREAK;
    },
  });
  return safe;
}
