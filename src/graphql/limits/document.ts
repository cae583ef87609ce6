import {
  GraphQLError,
  Kind,
  parse,
  visit,
  type DocumentNode,
  type FragmentDefinitionNode,
  type NameNode,
  type SelectionSetNode,
} from "graphql";
import { badInput, overLimit, quote } from "../../rules";

// Parsing is linear in the tokens, but validation compares every pair of fields that share a name, through every
// fragment. These bounds keep both to a fraction of a second.
const MOST_CHARACTERS = 1024 * 1024;
const MOST_LINES = 10_000;
const MOST_TOKENS = 50_000;
const MOST_SELECTIONS = 3000;
const MOST_DEFINITIONS = 200;
const MOST_COMPARISONS = 20_000;
const MOST_NESTING = 100;
const LONGEST_NAME = 255;
/** An error finds the line of each field that it names by reading the text from its start. */
const MOST_LINES_READ = 2_000_000;

const tooLarge = (what: string) => overLimit("query", `${what}. Split it up, and pass data as variables.`);

export function fragmentsOf(document: DocumentNode): Map<string, FragmentDefinitionNode> {
  return new Map(
    document.definitions
      .filter((node) => node.kind === Kind.FRAGMENT_DEFINITION)
      .map((node) => [node.name.value, node]),
  );
}

/** Counted before parsing, since a comment takes memory and is not among the parser's tokens. */
function linesOf(query: string): number {
  if (query.length > MOST_CHARACTERS) throw tooLarge("is over 1 MB of text");
  const lines = query.split(/\r\n?|\n/, MOST_LINES + 1).length;
  if (lines > MOST_LINES) throw tooLarge(`has over ${MOST_LINES} lines`);
  return lines;
}

/** Validation would refuse these too, but only after finding the line of each. */
function refuseRepeats(names: NameNode[]): void {
  const seen = new Set<string>();
  for (const { value } of names) {
    if (seen.has(value)) throw badInput("query", `gives ${quote(value)} twice in one list. Remove one.`);
    seen.add(value);
  }
}

function parseWithin(query: string): DocumentNode {
  try {
    return parse(query, { maxTokens: MOST_TOKENS });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge("is nested too deeply to parse");
    if (error instanceof GraphQLError && error.message.includes(`${MOST_TOKENS} tokens`))
      throw tooLarge(`has over ${MOST_TOKENS} tokens`);
    throw error;
  }
}

/** Counts the selections with fragments written out, and the pairs of fields that validation would compare. */
function checkSelections(document: DocumentNode, mostComparisons: number): void {
  const fragments = fragmentsOf(document);
  let selections = 0;
  let comparisons = 0;
  const spread = new Set<string>();

  const gather = (set: SelectionSetNode, byName: Map<string, (SelectionSetNode | undefined)[]>, within: string[]) => {
    for (const selection of set.selections) {
      if (++selections > MOST_SELECTIONS)
        throw tooLarge(`has over ${MOST_SELECTIONS} selections once its fragments are written out`);
      if (selection.kind === Kind.FIELD) {
        const name = (selection.alias ?? selection.name).value;
        const others = byName.get(name) ?? [];
        // Comparing two fields prints their arguments.
        const weight =
          1 + (selection.arguments?.reduce((sum, { loc }) => sum + (loc ? loc.end - loc.start : 0), 0) ?? 0) / 20;
        if ((comparisons += others.length * weight) > mostComparisons)
          throw tooLarge(`repeats the field "${name.slice(0, 100)}" too often`);
        byName.set(name, [...others, selection.selectionSet]);
      } else if (selection.kind === Kind.INLINE_FRAGMENT) gather(selection.selectionSet, byName, within);
      else {
        const name = selection.name.value;
        const fragment = fragments.get(name);
        spread.add(name);
        if (fragment && !within.includes(name)) gather(fragment.selectionSet, byName, [...within, name]);
      }
    }
  };
  const walk = (sets: (SelectionSetNode | undefined)[], depth: number) => {
    if (depth > MOST_NESTING)
      throw tooLarge(`is nested over ${MOST_NESTING} levels deep, or has a fragment that contains itself`);
    const byName = new Map<string, (SelectionSetNode | undefined)[]>();
    for (const set of sets) if (set) gather(set, byName, []);
    for (const inner of byName.values()) walk(inner, depth + 1);
  };

  for (const node of document.definitions) if (node.kind === Kind.OPERATION_DEFINITION) walk([node.selectionSet], 0);
  for (const node of document.definitions) {
    const counted =
      node.kind !== Kind.FRAGMENT_DEFINITION ||
      (spread.has(node.name.value) && fragments.get(node.name.value) === node);
    if (!counted) walk([node.selectionSet], 0);
  }
}

export function screenDocument(query: string): DocumentNode {
  const lines = linesOf(query) + query.length / 200;
  const document = parseWithin(query);
  if (document.definitions.length > MOST_DEFINITIONS)
    throw tooLarge(`has over ${MOST_DEFINITIONS} operations and fragments`);
  let nesting = 0;
  const nested = {
    enter() {
      if (++nesting > MOST_NESTING) throw tooLarge(`has a value nested over ${MOST_NESTING} levels deep`);
    },
    leave: () => void nesting--,
  };
  const checkWord = ({ value }: { value: string }) => {
    if (value.length > LONGEST_NAME)
      throw overLimit("query", `has a name over ${LONGEST_NAME} characters. Shorten it.`);
  };
  const checkArguments = (node: { arguments?: readonly { name: NameNode }[] }) =>
    refuseRepeats(node.arguments?.map(({ name }) => name) ?? []);
  visit(document, {
    ListValue: nested,
    ObjectValue: nested,
    ListType: nested,
    InlineFragment: nested,
    Name: checkWord,
    EnumValue: checkWord,
    Field: checkArguments,
    Directive: checkArguments,
    OperationDefinition: (node) => refuseRepeats(node.variableDefinitions?.map(({ variable }) => variable.name) ?? []),
  });
  checkSelections(document, Math.min(MOST_COMPARISONS, MOST_LINES_READ / lines));
  return document;
}
