import fc from "fast-check";
import { readFile } from "../../src/cli/file/format/read";
import { literal } from "../../src/cli/file/format/variables";
import { yamlText } from "../../src/cli/file/format/write";
import { temporaryFolder } from "../support/folder";
import { writeFile } from "../support/tickgate-file";

const PIECES = [
  ..." \n \n\t\r\0\u0085\u00a0\u2028\ufeff\ud800:#-?|>'\"\\&*!%@,[]{}$~.0e1x😀",
  ...["---", "...", "<<", "${A}", "null", "__proto__", "some words that make a long line of it"],
];
const madeOf = (pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
const text = fc.oneof(
  madeOf(PIECES),
  madeOf([" ", "\n", "\t", "a", '"', "a".repeat(40)]),
  fc.string({ unit: "binary" }),
);

test("any string reads back as it was written, as a value, an item or a key", () => {
  const folder = temporaryFolder();
  const property = fc.property(text, text, (one, key) => {
    const fileOf = (value: string) => ({
      app: "shop",
      jobs: { a: { payload: { [key]: value, list: [value, [value], { [key]: [] }] } }, b: { description: value } },
      schedules: { c: { steps: [], params: value } },
    });
    const file = writeFile(yamlText(fileOf(literal(one)), "Exported"), "tickgate.yaml", folder);
    const { contents, source } = readFile(file, "apply", {});
    expect([JSON.stringify(contents.jobs), contents.schedules?.c?.params, source.warnings]).toEqual([
      JSON.stringify(fileOf(one).jobs),
      one,
      [],
    ]);
  });
  fc.assert(property, { seed: 3, numRuns: 2000, examples: [[" \n", "a"]] });
});

test("a fault under the name __proto__ has its path and its line", () => {
  const file = writeFile("app: shop\njobs:\n  __proto__:\n    priority: high\n");
  expect(() => readFile(file, "apply", {})).toThrow('tickgate.yaml:4: jobs.__proto__.priority: is "high"');
});
