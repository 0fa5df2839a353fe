import { escapeRegExp } from "./glob.ts";

/** A forbidden word, and the line that it stands on. */
export interface Placeholder {
  word: string;
  line: number;
}

/** Whole words only. One in capitals is matched exactly, so that "TODO" spares a "todo list". */
function patternFor(word: string): RegExp {
  const before = /^\w/.test(word) ? "(?<![\\p{L}\\p{N}]_?)" : "";
  const after = /\w$/.test(word) ? "(?!_?[\\p{L}\\p{N}])" : "";
  const source = escapeRegExp(word.normalize("NFC")).replace(/\s+/g, "\\s+");
  return new RegExp(before + source + after, word === word.toUpperCase() ? "u" : "iu");
}

/** The lines of a Markdown document with its code blanked: a placeholder there is quoted, not left behind. */
export function linesWithoutCode(text: string, code: [number, number][]): string[] {
  const lines = text.split("\n");
  for (const [first, last] of code) lines.fill("", first - 1, last);
  return lines.map((line) => line.includes("`") ? line.replace(/``(?:[^`]|`(?!`)){1,500}``|`[^`]+`/g, " ") : line);
}

/** Where `words` stand in `lines`, from line `first` up to but not including line `end`. */
export function findPlaceholders(lines: string[], words: string[], first = 1, end = Infinity): Placeholder[] {
  const patterns = words.map(patternFor);
  const found: Placeholder[] = [];
  for (let line = first; line < end && line <= lines.length; line++) {
    const text = lines[line - 1].normalize("NFC");
    const index = patterns.findIndex((pattern) => pattern.test(text));
    if (index >= 0) found.push({ word: words[index], line });
  }
  return found;
}
