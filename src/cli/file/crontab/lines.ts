import { commandDifferences, LEADING_DASH, variableDifferences } from "./differences";

export interface Entry {
  kind: "entry";
  timing: string;
  user?: string;
  command: string;
  stdin: string;
  notes: string[];
}

export type Line =
  | Entry
  | { kind: "blank" }
  | { kind: "comment"; text: string }
  | { kind: "variable"; name: string; value: string; notes: string[] }
  | { kind: "unreadable"; reason: string };

const VARIABLE = /^(["']?)([A-Za-z_][^\s="']*)\1\s*=\s*(.*)$/s;
const ENTRY = /^-?(@\S+|[\d*~]\S*(?:\s+\S+){4})(?:\s+(.*))?$/s;

/** The first bare % ends the command. What follows is its standard input, with a new line for each further one. */
function splitAtPercent(text: string): Pick<Entry, "command" | "stdin"> {
  const parts = [""];
  for (const [piece] of text.matchAll(/\\.|./gs)) {
    if (piece === "%") parts.push("");
    else parts[parts.length - 1] += piece === "\\%" ? "%" : piece;
  }
  const [command = "", ...input] = parts;
  const stdin = input.join("\n");
  // A blank after a backslash belongs to the command.
  return { command: command.replace(/(?<!\\)\s+$/, ""), stdin: stdin === "" ? "" : stdin.replace(/\n?$/, "\n") };
}

/** Reads a line as cron does: a # counts only at its start, and a variable's value is never expanded. */
export function readLine(written: string, system: boolean): Line {
  const line = written.trimStart();
  if (line === "") return { kind: "blank" };
  if (line.startsWith("#")) return { kind: "comment", text: line.replace(/^#+/, "").trim() };

  const [, , name, value] = VARIABLE.exec(line) ?? [];
  if (name !== undefined) {
    const notes = variableDifferences(name, value!.trim());
    return { kind: "variable", name, value: value!.trim().replace(/^(["'])(.*)\1$/s, "$2"), notes };
  }

  const [, timing, rest = ""] = ENTRY.exec(line) ?? [];
  if (timing === undefined)
    return { kind: "unreadable", reason: "is neither NAME=value nor five time fields and a command." };
  const [, user, text = ""] = system ? (/^(\S*)\s*(.*)$/s.exec(rest) ?? []) : [rest, undefined, rest];
  // The options -n and -q are about cron's mail and its log.
  const { command, stdin } = splitAtPercent(text.replace(/^(-[nq]\s+)+/, ""));
  if (command === "") return { kind: "unreadable", reason: `has no command after its ${system ? "user" : "times"}.` };
  const notes = [...(line.startsWith("-") ? [LEADING_DASH] : []), ...commandDifferences(timing, text, command)];
  return { kind: "entry", timing: timing.split(/\s+/).join(" "), user, command, stdin, notes };
}
