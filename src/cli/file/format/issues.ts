import { suggestionList } from "graphql/jsutils/suggestionList";
import type { z } from "zod";
import { quote } from "../../../rules/input/refusal";
import { keyOfField } from "./keys";
import { type Fault, type Path, valueAt } from "./fault";
import { realKey } from "./values";

type Issue = z.core.$ZodIssue;

/** What other schedulers call things. */
const SYNONYMS = new Map(
  Object.entries({ command: "shell", run: "shell", retries: "maxRetries", schedule: "cron", tz: "timezone" }),
);

function fixForKey(key: string, known: string[]): string {
  const plain = keyOfField(key.replace(/[_ -]+(.)/g, (_, letter: string) => letter.toUpperCase()));
  const [nearest] = suggestionList(SYNONYMS.get(key) ?? plain, known);
  return nearest === undefined ? `Use one of ${known.join(", ")}.` : `Did you mean ${nearest}?`;
}

function describe(value: unknown): string {
  if (value === undefined) return "missing";
  if (value === null) return "empty";
  return typeof value === "string" ? quote(value) : Array.isArray(value) ? "a list" : "a mapping";
}

const isWrongKind = (issues: Issue[]) => issues.some(({ code, path }) => code === "invalid_type" && path.length === 0);

/** Puts the schema's issues into words. */
export function faultsOf(issues: Issue[], data: unknown, base: Path = []): Fault[] {
  return issues.flatMap((issue): Fault[] => {
    const path = [...base, ...(issue.path as Path).map(realKey)];
    const { message } = issue;
    if (issue.code === "invalid_union")
      return faultsOf(issue.errors.find((form) => !isWrongKind(form)) ?? issue.errors[0] ?? [], data, path);
    if (issue.code === "unrecognized_keys") {
      const known = message.split(" ");
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `is not a known key. ${fixForKey(key, known)}`,
      }));
    }
    return [
      { path, message: message.startsWith("must") ? `is ${describe(valueAt(data, path))}, but ${message}.` : message },
    ];
  });
}
