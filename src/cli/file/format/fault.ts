export type Path = readonly (string | number)[];

/** Something wrong with the value at a path. The message gives the cause and the fix. */
export interface Fault {
  path: Path;
  message: string;
}

export const startsWith = (path: Path, start: Path): boolean => start.every((part, at) => path[at] === part);

export const showPath = (path: Path): string =>
  path.map((part, at) => (typeof part === "number" ? `[${part}]` : at === 0 ? part : `.${part}`)).join("");

export function valueAt(data: unknown, path: Path): unknown {
  return path.reduce((value, part) => (value as Record<string, unknown> | null | undefined)?.[part], data);
}

/** One line for each fault, which begins as editors and terminals can follow it: file:line. */
export function fileError(file: string, faults: { line: number; message: string }[]): Error {
  const lines = faults.toSorted((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`);
  return new Error([...new Set(lines)].join("\n"));
}
