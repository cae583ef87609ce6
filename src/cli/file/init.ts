import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { checkName } from "../../rules/input/checks";
import { jsonSchemaText } from "./format/schema";

const SCHEMA_FILE = "tickgate.schema.json";

const starter = (app: string) => `# yaml-language-server: $schema=${SCHEMA_FILE}
app: ${stringify(app)}timezone: UTC

# A job is something that can be done: by a shell command, an http request, sql or a JavaScript module.
jobs:
  greet:
    shell: echo "Hello from Tickgate"
    maxRetries: 3
    retryDelay: 10s
    timeout: 5m

# A schedule runs jobs as its steps. With six fields, a cron begins with seconds.
schedules:
  hello:
    cron: "*/5 * * * * *"
    steps: [greet]
`;

export function init(file: string, app: string): void {
  checkName("--app", app);
  if (existsSync(file)) throw new Error(`${file} is there already. Name another file, or remove this one.`);
  const schemaFile = path.join(path.dirname(file), SCHEMA_FILE);
  writeFileSync(file, starter(app), { flag: "wx" });
  writeFileSync(schemaFile, jsonSchemaText());
  console.log(`Wrote ${file}, and ${schemaFile} for editors. Run it with:\n\n  npx tickgate dev ${file}`);
}
