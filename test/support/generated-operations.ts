import * as g from "graphql";

type Variables = Record<string, unknown>;

export interface Generated {
  query: string;
  /** Makes another set of variables for the same document. */
  variables(): Variables;
}

export interface Choices {
  /** Values that make sense for a field or an argument, by its name and by what it belongs to. */
  known?(name: string, owner: string): unknown[] | undefined;
  /** Fields to leave out of selections and inputs. */
  without?: string[];
  /** Root fields to pick half of the time. */
  favoured?: string[];
  /** How often a variable holds something that its type does not take. */
  invalid?: number;
}

export function seeded(seed: number) {
  let state = seed * 2654435761 + 1;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    chance: (odds: number) => next() < odds,
    pick: <T>(items: readonly T[]) => items[(next() * items.length) | 0]!,
  };
}

const TEXTS = ["a", "", "b c", "`${1}`", "\"'\\", "\u2028\n", "😀", "</script>", "$&", "__MAGIC_NAN__", "null", "7"];
const SCALARS: Record<string, unknown[]> = {
  String: TEXTS,
  ID: ["task_1", "job_1", 7, ""],
  Int: [0, 1, 2, 3, -1, 50, 2 ** 31 - 1],
  SafeInt: [0, 5, 2 ** 53 - 1],
  Float: [0, 1, 0.5, 60, 1e21, -2.5],
  Boolean: [true, false],
  DateTime: ["2027-03-01T10:00:00Z", "2027-03-01T12:30:00.250+01:00", "2027-03-02T00:00:00Z"],
  JSON: [0, false, "", "text", 0.1, [], [1, [null]], {}, { a: 1, b: { c: [true, null] } }, { constructor: 1 }],
};
const INVALID = [null, "word", 1.5, 2 ** 31, true, [], [[]], [null], {}, { colour: 1 }];
const ODD_NAMES = ["input", "errors", "coerced", "a_b", "aB", "args", "context", "data", "then", "length", "toString"];

/** Makes valid operations from a schema. Half are plain, with only whole variables and scalars for arguments. */
export function operationsFrom(schema: g.GraphQLSchema, seed: number, choices: Choices = {}) {
  const { chance, pick } = seeded(seed);
  const { known = () => undefined, without = [], favoured = [], invalid = 0.02 } = choices;
  const usable = <T extends { name: string }>(fields: Record<string, T>) =>
    Object.values(fields).filter(({ name }) => !without.includes(name));
  const someOf = (type: g.GraphQLInputObjectType) => {
    const fields = usable(type.getFields());
    // JSON has the most ways to go wrong, and the fewest to be refused.
    const odds = ({ type }: g.GraphQLInputField) => (String(type) === "JSON" ? 0.8 : Math.min(2 / fields.length, 0.6));
    return fields.filter((field) => g.isRequiredInputField(field) || chance(odds(field)));
  };

  function valueOf(type: g.GraphQLInputType, name: string, owner: string, mayBeInvalid = true): unknown {
    if (mayBeInvalid && chance(invalid)) return pick(INVALID);
    if (!g.isNonNullType(type) && chance(0.08)) return null;
    const inner = g.getNullableType(type);
    if (g.isListType(inner)) {
      const item = () => valueOf(inner.ofType, name, owner, mayBeInvalid);
      return chance(0.2) ? item() : Array.from({ length: pick([0, 1, 1, 1, 2]) }, item);
    }
    if (g.isInputObjectType(inner))
      return Object.fromEntries(someOf(inner).map((f) => [f.name, valueOf(f.type, f.name, inner.name, mayBeInvalid)]));
    if (g.isEnumType(inner)) return pick(inner.getValues()).name;
    return pick((chance(0.95) && known(name, owner)) || SCALARS[inner.name]!);
  }

  return (operation: "query" | "mutation"): Generated => {
    const plain = chance(0.5);
    const declared: { name: string; text: string; value(): unknown }[] = [];
    const fragments: string[] = [];
    let aliases = 0;

    function variable(type: g.GraphQLInputType, name: string, owner: string): string {
      const odd = pick(ODD_NAMES);
      const own = chance(0.2) && !declared.some((other) => other.name === odd) ? odd : `v${declared.length}`;
      const defaulted = !plain && chance(0.2);
      const fallback = defaulted
        ? ` = ${literal(new g.GraphQLNonNull(g.getNullableType(type)), name, owner, true)}`
        : "";
      const optional = defaulted || !g.isNonNullType(type);
      const value = () => (optional && chance(0.3) ? undefined : valueOf(type, name, owner));
      declared.push({ name: own, text: `$${own}: ${type}${fallback}`, value });
      return `$${own}`;
    }

    function jsonLiteral(value: unknown, constant: boolean): string {
      if (!constant && chance(0.3))
        return variable(schema.getType(pick(["JSON", "Int", "String"])) as g.GraphQLScalarType, "", "");
      if (Array.isArray(value)) return `[${value.map((item) => jsonLiteral(item, constant))}]`;
      if (typeof value !== "object" || value === null) return JSON.stringify(value);
      return `{${Object.entries(value).map(([key, item]) => `${key}: ${jsonLiteral(item, constant)}`)}}`;
    }

    function literal(type: g.GraphQLInputType, name: string, owner: string, constant = false): string {
      const inner = g.getNullableType(type);
      const isScalar = g.isLeafType(inner) && inner.name !== "JSON";
      if (!constant && (chance(0.4) || (plain && !isScalar))) return variable(type, name, owner);
      if (!plain && !g.isNonNullType(type) && chance(0.08)) return "null";
      if (g.isListType(inner)) {
        const items = Array.from({ length: pick([0, 1, 1, 2]) }, () => literal(inner.ofType, name, owner, constant));
        return `[${items}]`;
      }
      if (g.isInputObjectType(inner))
        return `{${someOf(inner).map((f) => `${f.name}: ${literal(f.type, f.name, inner.name, constant)}`)}}`;
      const value = valueOf(new g.GraphQLNonNull(inner), name, owner, false);
      if (g.isEnumType(inner)) return String(value);
      if (inner.name !== "JSON") return JSON.stringify(value);
      return chance(0.5) ? `{ id: ${jsonLiteral(value, constant)} }` : jsonLiteral(value, true);
    }

    function field({ name, args, type }: g.GraphQLField<unknown, unknown>, depth: number): string {
      const given = args.filter((arg) => g.isRequiredArgument(arg) || (!without.includes(arg.name) && chance(0.4)));
      const list = given.map((arg) => `${arg.name}: ${literal(arg.type, arg.name, name)}`).join(", ");
      const skip = !plain && chance(0.05) ? ` @${pick(["skip", "include"])}(if: ${literal(BOOLEAN, "if", "")})` : "";
      // A field with no alias may merge with another of its name.
      const alias =
        given.length > 0 || depth === 0 || chance(0.2) ? `${pick(["f", "data", "then"])}${aliases++}: ` : "";
      return `${alias}${name}${list && `(${list})`}${skip} ${selections(g.getNamedType(type), depth + 1)}`;
    }

    function selections(type: g.GraphQLNamedType, depth: number): string {
      if (g.isLeafType(type)) return "";
      const fields = usable((type as g.GraphQLObjectType).getFields()).filter(
        (candidate) => depth < 4 || g.isLeafType(g.getNamedType(candidate.type)),
      );
      const parts = Array.from({ length: pick([1, 2, 3, 4]) }, () => {
        if (fields.length === 0 || chance(0.05)) return "__typename";
        if (depth > 3 || !chance(g.isAbstractType(type) ? 0.8 : 0.15)) return field(pick(fields), depth);
        const on = g.isAbstractType(type) ? pick(schema.getPossibleTypes(type)) : type;
        const body = `on ${on.name} ${selections(on, depth + 1)}`;
        return chance(0.5) ? `... ${body}` : `...F${fragments.push(`fragment F${fragments.length + 1} ${body}`)}`;
      });
      return `{ ${parts.join(" ")} }`;
    }

    for (;;) {
      declared.length = fragments.length = 0;
      const roots = usable(schema.getRootType(operation as g.OperationTypeNode)!.getFields());
      const likely = roots.filter(({ name }) => favoured.includes(name));
      const root = () => field(pick(likely.length > 0 && chance(0.5) ? likely : roots), 0);
      const body = Array.from({ length: chance(0.15) ? 2 : 1 }, root).join(" ");
      const head = declared.length > 0 ? `(${declared.map(({ text }) => text).join(", ")})` : "";
      const query = `${operation} ${head} { ${body} } ${fragments.join(" ")}`;
      // Fields of one name in two fragments can conflict.
      if (g.validate(schema, g.parse(query)).length > 0) continue;
      const variables = () => Object.fromEntries(declared.map(({ name, value }) => [name, value()]));
      return { query, variables: () => JSON.parse(JSON.stringify(variables())) };
    }
  };
}

const BOOLEAN = new g.GraphQLNonNull(g.GraphQLBoolean);
