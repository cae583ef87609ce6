/** What a terminal would obey: control characters, and the marks that break a line or reverse its direction. */
const COMMANDS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_FORMS: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escape(text: string, kept: string): string {
  return text.replace(COMMANDS, (character) =>
    kept.includes(character)
      ? character
      : (SHORT_FORMS[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** Text that stays on one line, and that a terminal only shows. */
export const plainLine = (text: string): string => escape(text, "");

/** The same, but with its line breaks and tabs. The escapes are JSON's, so JSON keeps its meaning. */
export const plainText = (text: string): string => escape(text, "\n\t");

/** Writes a result to standard output. */
export const print = (text: string): void => void process.stdout.write(`${plainText(text)}\n`);

/** Tells a person something, on standard error. */
export const remark = (text: string): void => void process.stderr.write(`${plainLine(text)}\n`);

/** Tells of a failure, and makes the exit code 1. */
export function complain(message: string): void {
  process.stderr.write(`tickgate: ${plainText(message)}\n`);
  process.exitCode = 1;
}
