import * as g from "graphql";
import { checkVariables } from "../../src/graphql/limits/variables";
import { Operation } from "../../src/graphql/execution/operation";
import { tickgateSchema } from "../../src/graphql/schema";
import { operationsFrom, seeded } from "../support/generated-operations";
import { sized } from "../support/size";

const LEAVES: Record<string, unknown[]> = {
  String: ["", "text"],
  ID: ["task_1"],
  Int: [0, 7],
  SafeInt: [0, 2 ** 40],
  Float: [0, 0.1],
  Boolean: [true, false],
  DateTime: [0, 1.8e12],
  JSON: [0, "", false, [], { a: [null] }],
};

/** The other test files of this worker share the schema, so it gets its resolvers back. */
function replace<T extends object, K extends keyof T>(owner: T, key: K, value: T[K]): void {
  const original = owner[key];
  owner[key] = value;
  undo.push(() => (owner[key] = original));
}
const undo: (() => unknown)[] = [];
afterAll(() => undo.forEach((step) => step()));

/** The gateway's own types and scalars, under resolvers that note their arguments and make up a value from their path. */
function recordingSchema(): g.GraphQLSchema {
  const schema = tickgateSchema();
  for (const type of Object.values(schema.getTypeMap())) {
    if (g.isInterfaceType(type)) replace(type, "resolveType", (value) => value.typeName);
    if (!g.isObjectType(type) || type.name.startsWith("__")) continue;
    for (const field of Object.values(type.getFields())) {
      replace(field, "resolve", (_source, args, { calls, failures }, info) => {
        const path = g.responsePathAsArray(info.path).join(".");
        // An argument that is undefined counts, since a resolver may spread it over another value.
        calls.set(
          path,
          JSON.stringify(args, (_, value) => (value === undefined ? "(undefined)" : sorted(value))),
        );
        const { chance, pick } = seeded(
          [...(path + field.name)].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) | 0, 0) % 1e6,
        );
        const make = (of: g.GraphQLOutputType): unknown => {
          if (!g.isNonNullType(of) && chance(0.1)) return null;
          const inner = g.getNullableType(of);
          if (g.isListType(inner)) return Array.from({ length: pick([0, 1, 2]) }, () => make(inner.ofType));
          if (g.isEnumType(inner)) return pick(inner.getValues()).value;
          if (g.isScalarType(inner)) return pick(LEAVES[inner.name]!);
          return { typeName: g.isAbstractType(inner) ? pick(schema.getPossibleTypes(inner)).name : inner.name };
        };
        const value = () => {
          if (!chance(0.01)) return make(field.type);
          failures.add(path);
          throw new Error(`${path} failed`);
        };
        return chance(0.3) ? Promise.resolve().then(value) : value();
      });
    }
  }
  return schema;
}

const sorted = (value: any) =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort())
    : value;

const schema = recordingSchema();

/** The pipeline refuses some variables before either executor sees them. */
function isAdmitted(document: g.DocumentNode, variables: any): boolean {
  try {
    checkVariables(schema, g.getOperationAST(document)!, variables);
    return true;
  } catch {
    return false;
  }
}

const SEEDS = sized({ short: [1], full: [1, 2, 3] });

test.each(SEEDS)("compiled code gives resolvers and callers what graphql-js does, with seed %i", async (seed) => {
  const generate = operationsFrom(schema, seed);
  let compiledRuns = 0;
  for (let count = 0; count < 400; count++) {
    const { query, variables } = generate(count % 2 ? "query" : "mutation");
    const document = g.parse(query);
    const operation = new Operation(schema, document, g.getOperationAST(document)!);
    for (let run = 0; run < 6; run++) {
      const variableValues = variables();
      if (!isAdmitted(document, variableValues)) continue;
      const failures = new Set();
      const [ours, theirs] = [
        { calls: new Map(), failures, variableItems: 0 },
        { calls: new Map(), failures },
      ];
      const compiled = await operation.executeCompiled(ours as any, variableValues);
      if (!compiled) {
        expect(ours.calls.size).toBe(0);
        continue;
      }
      compiledRuns++;
      const plain = await g.execute({ schema, document, variableValues, contextValue: theirs });
      const about = { query, variableValues };
      expect({ ...about, data: JSON.stringify(compiled.data) }).toEqual({ ...about, data: JSON.stringify(plain.data) });
      const errorsOf = ({ errors = [] }: g.ExecutionResult) => errors.map((e) => JSON.stringify([e.message, e.path]));
      // Below a field that an error has made null, the specification lets an executor stop, or go on.
      if (failures.size <= 1) expect(errorsOf(compiled)).toEqual(errorsOf(plain));
      else expect(errorsOf(compiled)).not.toEqual([]);
      const shared = [...ours.calls].filter(([path]) => !plain.errors || theirs.calls.has(path));
      const expected = [...theirs.calls].filter(([path]) => !plain.errors || ours.calls.has(path));
      expect({ ...about, calls: new Map(shared) }).toEqual({ ...about, calls: new Map(expected) });
    }
  }
  expect(compiledRuns).toBeGreaterThan(500);
});
