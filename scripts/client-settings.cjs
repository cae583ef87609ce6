// Writes what the SDK and the console know of the settings in src/rules/settings, which they may not import.
// With --check it writes nothing, and fails if a file is stale.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const prettier = require("prettier");
const { selectionOf } = require("../dist/cli/api/selection");
const { JOB_SETTINGS } = require("../dist/rules/settings/job");
const { SCHEDULE_SETTINGS } = require("../dist/rules/settings/schedule");
const { explain } = require("../dist/rules/settings/setting");
const { STEP_SETTINGS } = require("../dist/rules/settings/step");

const HEADER = "// `npm run schema` writes this file from src/rules/settings. Do not edit it.";

const TYPESCRIPT = { int: "number", float: "number", boolean: "boolean", time: "Date | string", json: "unknown" };

function typeOf(type) {
  if (type.kind === "enum")
    return Object.keys(type.values)
      .map((word) => `"${word}"`)
      .join(" | ");
  if (type.kind === "list") return `readonly (${typeOf(type.item)})[]`;
  return type.kind === "object" ? membersOf(type.fields) : (TYPESCRIPT[type.kind] ?? "string");
}

function membersOf(settings) {
  const members = Object.entries(settings).map(
    ([field, one]) =>
      `/** ${explain(one)} */\n${field}${one.required ? "" : "?"}: ${typeOf(one.type)}${one.ifNull ? " | null" : ""};`,
  );
  return `{\n${members.join("\n")}\n}`;
}

const sdkType = () => `
/** The API's JobInput. It applies when the job is created; an existing job's settings are left alone. */
export interface JobSettings ${membersOf(JOB_SETTINGS)}`;

const FORM_KINDS = {
  int: "int",
  float: "number",
  time: "time",
  json: "json",
  list: "list",
  enum: "choice",
  boolean: "flag",
};

/** Each is a DeclaredField. A list of objects has none, since it needs an editor of its own, as steps have. */
function formFields(settings, prefix = "") {
  return Object.entries(settings).flatMap(([field, one]) => {
    const { type, required, ifNull } = one;
    if (type.kind === "object") {
      const parts = formFields(type.fields, `${field}.`);
      return parts.map((part, at) =>
        at > 0 ? part : { ...part, description: `${one.description} ${part.description}` },
      );
    }
    if (type.item?.kind === "object") return [];
    return {
      name: prefix + field,
      kind: FORM_KINDS[type.kind],
      options: type.kind === "boolean" ? ["true", "false"] : type.values && Object.keys(type.values),
      required,
      default: one.default?.toString() || undefined,
      timedDefault: one.timedDefault?.toString(),
      ifNull,
      description: one.description,
    };
  });
}

const fieldList = (type, settings) => `
export const ${type.toUpperCase()}_FIELDS = ${JSON.stringify(formFields(settings))} as const;`;

const fragment = (type, settings) => `
import { graphql } from "../graphql";

export const DECLARED_${type.toUpperCase()}_SETTINGS = graphql(\`
  fragment Declared${type}Settings on ${type} { ${selectionOf(settings, "id name")} }
\`);
`;

const FILES = {
  "src/worker/runtime/job-settings.ts": sdkType(),
  "src/console/api/settings/job.ts": fragment("Job", JOB_SETTINGS) + fieldList("Job", JOB_SETTINGS),
  "src/console/api/settings/schedule.ts":
    fragment("Schedule", SCHEDULE_SETTINGS) + fieldList("Schedule", SCHEDULE_SETTINGS),
  "src/console/api/settings/step.ts": fieldList("Step", STEP_SETTINGS),
};

async function main() {
  for (const [name, source] of Object.entries(FILES)) {
    const filepath = path.join(__dirname, "..", name);
    const text = await prettier.format(`${HEADER}\n${source}`, {
      ...(await prettier.resolveConfig(filepath)),
      filepath,
    });
    if (existsSync(filepath) && readFileSync(filepath, "utf8") === text) continue;
    if (process.argv.includes("--check")) {
      console.error(`${name} is stale. Run \`npm run schema\`.`);
      process.exitCode = 1;
    } else writeFileSync(filepath, text);
  }
}

main();
