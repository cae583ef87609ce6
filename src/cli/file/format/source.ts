import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Scalar, type YAMLMap } from "yaml";
import { JSON_SETTINGS } from "../../../rules/settings/by-kind";
import { readText } from "../../text/text-file";
import { type Fault, fileError, type Path, showPath } from "./fault";
import { misreadAnchor, misreadCode, misreadData, misreadMapping } from "./misreads";
import { readNumber } from "./numbers";
import { parseYaml } from "./syntax";
import { Variables } from "./variables";

const DEEPEST = 100;

/** Matches a path from the root, with each key as `/key`. */
const within = (pattern: string) => {
  const expression = new RegExp(`^/(${pattern.replaceAll("*", "[^/]*")})(/|$)`);
  return (path: Path) => expression.test(`/${path.join("/")}`);
};
/** The user's own JSON, where YAML's types count. Anywhere else a value is text until its key says what it is. */
const isData = within(`(jobs/*|schedules/*(/steps/*)?)/(${JSON_SETTINGS.join("|")})|(jobs|handlers)/*/http/body`);
/** Commands and SQL, which are never spliced into. A shell fills in its own `${NAME}`. */
const isCode = within("(jobs|handlers)/*/(shell$|shell/(command|stdin)|sql/(statements|select|into/(before|after)))");
const isCommand = within("(jobs|handlers)/*/(shell$|shell/command)");
export const isWorkersPart = within("handlers|connections|env|worker|jobs/*/(shell|http|sql|module)");
export const isGatewaysPart = (path: Path) => !isWorkersPart(path) && !within("app|jobs/*/handler")(path);

/** A tickgate.yaml as plain data, which knows the line of each value. */
export class Source {
  readonly data: unknown;
  readonly faults: Fault[] = [];
  /** Likely slips that could also be meant, so the file is used as YAML reads it. */
  private readonly doubts: Fault[] = [];
  readonly variables: Variables;
  private readonly text: string;
  private readonly document: Document;
  private readonly lineAt: (offset: number) => number;
  private readonly offsets = new Map<string, number>();

  constructor(
    readonly file: string,
    environment: NodeJS.ProcessEnv,
  ) {
    this.text = readText(file);
    ({ document: this.document, lineAt: this.lineAt } = parseYaml(file, this.text));
    this.variables = new Variables(environment);
    this.data = this.read(this.document.contents, []);
  }

  /** A fault in a value that is not there has the line of what should hold it. */
  error(faults: Fault[]): Error {
    const located = faults.map(({ path, message }) => ({
      line: this.lineOf(path),
      message: `${showPath(path) || "the file"}: ${this.variables.hideIn(path, message)}`,
    }));
    return fileError(this.file, located);
  }

  /** A line for each likely slip. */
  get warnings(): string[] {
    return this.doubts.length === 0 ? [] : this.error(this.doubts).message.split("\n");
  }

  private lineOf(path: Path): number {
    const offset = this.offsets.get(JSON.stringify(path));
    return offset !== undefined ? this.lineAt(offset) : path.length > 0 ? this.lineOf(path.slice(0, -1)) : 1;
  }

  private refuse(path: Path, message: string | undefined): void {
    if (message !== undefined) this.faults.push({ path, message });
  }

  private mark(path: Path, node: unknown): void {
    if (isNode(node) && node.range) this.offsets.set(JSON.stringify(path), node.range[0]);
  }

  private read(node: unknown, path: Path, depth = 0): unknown {
    if (depth > DEEPEST) throw this.error([{ path: path.slice(0, 3), message: "holds itself. Remove the alias." }]);
    if (isAlias(node)) return this.read(node.resolve(this.document), path, depth + 1);
    if (isMap(node)) return this.readMapping(node, path, depth + 1);
    if (!isSeq(node)) return isScalar(node) ? this.readScalar(node, path) : null;
    return node.items.map((item, at) => {
      this.mark([...path, at], item);
      return this.read(item, [...path, at], depth + 1);
    });
  }

  private readMapping(mapping: YAMLMap, path: Path, depth: number): object {
    const { items } = mapping;
    const pairs = items.map(({ key, value }) => ({
      key,
      value,
      name: isScalar(key) ? (key.source ?? "") : String(key),
    }));
    this.refuse(path, misreadMapping(mapping, isData(path)));

    const merges = pairs.filter(({ key, name }) => name === "<<" && isScalar(key) && key.type === "PLAIN");
    const merged = merges
      .flatMap(({ value }) => (isSeq(value) ? value.items.toReversed() : [value]))
      .flatMap((value) => Object.entries(this.read(value, path, depth) ?? {}));
    const own = pairs
      .filter((pair) => !merges.includes(pair) && !(path.length === 0 && pair.name.startsWith("x-")))
      .map(({ key, value, name }) => {
        this.mark([...path, name], key);
        return [name, this.read(value, [...path, name], depth)] as const;
      });
    return Object.fromEntries([...merged, ...own]);
  }

  private readScalar(scalar: Scalar, path: Path): unknown {
    const { value, source = "" } = scalar;
    if (isCode(path)) this.refuse(path, misreadCode(scalar, this.text, isCommand(path)));
    const doubt = misreadAnchor(scalar) ?? (isData(path) ? misreadData(scalar, this.text) : undefined);
    if (doubt !== undefined) this.doubts.push({ path, message: doubt });
    if (typeof value === "string") return isCode(path) ? value : this.variables.expand(path, value);
    if (value === null) return null;
    // 007 and 01234 are codes, and no number is written so in JSON.
    if (!isData(path) || /^0\d+$/.test(source)) return source;
    if (typeof value !== "number") return value;
    const number = readNumber(source);
    if (number === null) this.refuse(path, `is not a number that JSON has. Write it in quotes: "${source}"`);
    return number;
  }
}
