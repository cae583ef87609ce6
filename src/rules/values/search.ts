import { chunks } from "./lists";

/** No script past this has letter case. */
const LAST_CASED = 0x1e943;
/** PCRE refuses a pattern for many more characters. */
const PIECE_LENGTH = 500;

/** Unicode writes İ in lower case as i with this mark. A search ignores it, on both sides. */
export const DOT_ABOVE = "\u0307";

let casesByLetter: Map<string, string> | undefined;

const isOneCharacter = (text: string) => [...text].length === 1;

/** One letter for all its cases: σ for Σ and ς, and i for I and the Turkish İ and ı. */
function fold(character: string): string {
  const upper = character.toUpperCase();
  return [...(isOneCharacter(upper) ? upper : character).toLowerCase()][0] ?? character;
}

function listCases(): Map<string, string> {
  const cases = new Map<string, string>();
  for (let code = 0; code <= LAST_CASED; code++) {
    const character = String.fromCodePoint(code);
    if (!/\p{Changes_When_Casemapped}/u.test(character)) continue;
    const letter = fold(character);
    cases.set(letter, (cases.get(letter) ?? "") + character);
  }
  return cases;
}

function patternFor(character: string): string {
  const cases = (casesByLetter ??= listCases()).get(fold(character));
  return cases ? `[${cases}]` : character.replace(/[\^$\\.*+?()[\]{}|]/, "\\$&").replace("\0", "\\x00");
}

/**
 * Regular expressions that find a text in any letter case, one for each piece of it. They spell out each letter's
 * cases, because the engines' own ideas of case differ, and use only syntax that JavaScript, PCRE and ICU share.
 */
export function searchPatterns(text: string): string[] {
  const characters = [...text.toWellFormed().replaceAll(DOT_ABOVE, "")];
  return chunks(characters, PIECE_LENGTH).map((piece) => piece.map(patternFor).join(""));
}
