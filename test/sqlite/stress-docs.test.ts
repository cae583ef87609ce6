import { blocksOf, readPage } from "../support/pages";
import { node } from "../support/processes";

const PAGE = "docs/stress.md";

async function evaluate(expression: string) {
  const source = `import * as options from "./bench/stress/options.mjs"; console.log(JSON.stringify(${expression}));`;
  return JSON.parse(await node(["--input-type=module", "-e", source]).output());
}

const namesIn = (pattern: RegExp) => [...new Set([...readPage(PAGE).matchAll(pattern)].map(([, name]) => name))];

it("documents every flag and case of the stress run, and no other", async () => {
  expect(namesIn(/^\| `--([\w-]+)`/gm)).toEqual(await evaluate("Object.keys(options.FLAGS)"));
  expect(namesIn(/^\| `(\w+)` /gm)).toEqual(await evaluate("Object.keys(options.CASES)"));
});

it("shows only commands that the stress run accepts", async () => {
  const commands = blocksOf(PAGE, "sh").flatMap(({ code }) => code.trim().split("\n"));
  const args = commands.map((line) => line.split(" ").slice(4));

  const engines = await evaluate(`${JSON.stringify(args)}.map((args) => options.readOptions(args).engines)`);

  expect(engines).toEqual([["SQLite", "MariaDB"], ["MySQL"]]);
});
