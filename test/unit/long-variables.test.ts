import * as g from "graphql";
import { nextTurn, spendTurn } from "../../src/database/turn";
import { coerceInTurns } from "../../src/graphql/execution/long-variables";
import { tickgateSchema } from "../../src/graphql/schema";
import { BUDGETS } from "../../src/rules/limits/budget";
import { operationsFrom } from "../support/generated-operations";

const schema = tickgateSchema();

function valuesOf({ document, variableValues }: any) {
  const definitions = g.getOperationAST(document)!.variableDefinitions ?? [];
  const { coerced, errors } = g.getVariableValues(schema, definitions, variableValues);
  return { coerced, errors: errors?.map((error) => error.message) };
}

test.each([1, 2])(
  "variables that are coerced in turns come out as graphql-js gives them, with seed %i",
  async (seed) => {
    const generate = operationsFrom(schema, seed);
    let rewritten = 0;
    for (let count = 0; count < 300; count++) {
      const { query, variables } = generate("mutation");
      const call = { document: g.parse(query), variableValues: variables() };
      const expected = valuesOf(call);
      const inTurns = await coerceInTurns(schema, call);
      expect(valuesOf(inTurns)).toStrictEqual(expected);
      if (inTurns.document !== call.document) rewritten++;
    }
    expect(rewritten).toBeGreaterThan(100);
  },
);

test("lets the event loop turn while it coerces a list inside an object", async () => {
  const document = g.parse(
    `mutation ($input: DefinitionsInput!) { applyDefinitions(app: "a", input: $input) { __typename } }`,
  );
  let turned = false;
  const seen: boolean[] = [];
  const job = () => ({
    get name() {
      seen.push(turned);
      // The first item uses the turn up.
      if (seen.length === 1) spendTurn(BUDGETS.turn);
      return "job";
    },
  });
  await nextTurn();
  setImmediate(() => (turned = true));
  await coerceInTurns(schema, { document, variableValues: { input: { jobs: [job(), job()] } } });
  expect(seen).toEqual([false, true]);
});
