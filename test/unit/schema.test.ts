import { spawnSync } from "node:child_process";
import path from "node:path";
import { buildSchema, isObjectType } from "graphql";
import { schemaText } from "../../src/graphql/schema";
import { readPage } from "../support/pages";

test("schema.graphql is what the resolvers make; `npm run schema` writes it again", () => {
  expect(readPage("schema.graphql")).toBe(schemaText());
});

test("the SDK's type and the console's fields are as the settings are declared; `npm run schema` writes them again", () => {
  const script = path.join(__dirname, "../../scripts/client-settings.cjs");
  const { status, stderr } = spawnSync(process.execPath, [script, "--check"], { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

test("every subscription and every kind of node has a description", () => {
  const schema = buildSchema(readPage("schema.graphql"));
  const nodes = Object.values(schema.getTypeMap()).filter((type) => isObjectType(type) && type.getInterfaces().length);
  const described = [...nodes, ...Object.values(schema.getSubscriptionType()!.getFields())];
  expect(described.filter(({ description }) => !description).map(({ name }) => name)).toEqual([]);
});
