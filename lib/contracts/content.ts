// Searches a file's text for what a contract forbids (placeholders) and what it requires (regular expressions).

import type { Forbidden, Problem } from "./contract.ts";
import { escapeRegExp } from "./glob.ts";
import { RE2JS, RE2JSException } from "re2js";

/** Scripts that put no space between a Latin word and their own letters. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const WORD_CHARACTER = `(?![${UNSPACED.map((script) => `\\p{scx=${script}}`).join("")}])[\\p{L}\\p{N}]`;

/** A placeholder in its long form. */
export function spelledOut(entry: Forbidden): { text: string; in_code: boolean } {
  return typeof entry === "string" ? { text: entry, in_code: false } : entry;
}

/** Whole words only. One in capitals is matched exactly, so that "TODO" spares a "todo list". */
function patternFor(word: string): RegExp {
  const before = /^\w/.test(word) ? `(?<!${WORD_CHARACTER}_?)` : "";
  const after = /\w$/.test(word) ? `(?!_?${WORD_CHARACTER})` : "";
  const source = escapeRegExp(word.normalize("NFC")).replace(/\s+/g, "\\s+");
  return new RegExp(before + source + after, word === word.toUpperCase() ? "u" : "iu");
}

/** A file's text by lines, in which placeholders can be looked for. Lines count from 1. */
export class Lines {
  #all?: string[];
  #prose?: string[];
  #patterns = new Map<string, RegExp>();

  /** `code` has the first and last line of each block of code, or is null if the file is not Markdown. */
  constructor(private text: string, private code: [number, number][] | null) {}

  /** The text from line `first` up to but not including line `end`. */
  between(first: number, end: number): string {
    return this.#lines(true).slice(first - 1, end - 1).join("\n");
  }

  /** A problem for each of those lines that holds a placeholder. */
  placeholders(forbidden: Forbidden[], first: number = 1, end: number = Infinity): Problem[] {
    const searches = forbidden.map(spelledOut).map(({ text, in_code }) => {
      if (!this.#patterns.has(text)) this.#patterns.set(text, patternFor(text));
      return { text, pattern: this.#patterns.get(text)!, lines: this.#lines(in_code) };
    });
    const problems: Problem[] = [];
    for (let line = first; line < end && line <= searches[0]?.lines.length; line++) {
      const found = searches.find(({ pattern, lines }) => pattern.test(lines[line - 1]));
      if (!found) continue;
      const message = `found the placeholder "${found.text}"; expected real content`;
      problems.push({ line, rule: "placeholder", message });
    }
    return problems;
  }

  /** Unless `withCode`, code blocks and spans are blanked. A placeholder there is usually being quoted. */
  #lines(withCode: boolean): string[] {
    this.#all ??= this.text.normalize("NFC").split("\n");
    if (withCode || this.code === null) return this.#all;
    if (!this.#prose) {
      this.#prose = this.#all.map((line) =>
        line.includes("`") ? line.replace(/``(?:[^`]|`(?!`)){1,500}``|`[^`]+`/g, " ") : line
      );
      for (const [first, last] of this.code) this.#prose.fill("", first - 1, last);
    }
    return this.#prose;
  }
}

// Required expressions use RE2, which never backtracks. A runaway native RegExp could not be stopped.

/** The most instructions in a compiled expression. `.{1000}` has about a thousand. */
const MAX_SIZE = 2500;
/** The most instructions times characters in one search, which bounds its time. */
const MAX_WORK = 200_000_000;

const compiled = new Map<string, RE2JS>();

/** Accents in one Unicode form, and a non-breaking space as a plain one. */
function comparable(text: string): string {
  return text.normalize("NFC").replace(/[\u00a0\u2007\u202f]/g, " ");
}

function compile(source: string): RE2JS {
  if (!compiled.has(source)) {
    compiled.set(source, RE2JS.compile(RE2JS.translateRegExp(comparable(source)), RE2JS.MULTILINE));
  }
  return compiled.get(source)!;
}

/** Why `source` cannot serve as a section's `contains`, if it cannot. */
export function expressionProblem(source: string): string | undefined {
  if (source.includes("\b")) return "between double quotes YAML reads \\b as a backspace; use single quotes";
  try {
    if (compile(source).programSize() > MAX_SIZE) return "it repeats too much; use smaller counts";
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    if (/\(\?<?[=!]|\\[1-9k]/.test(source)) {
      return "lookarounds and back references are not supported; to require several things, give a list";
    }
    return error.message.replace(/^error parsing regexp: /, "").replace("(?m)", "");
  }
  return undefined;
}

/** Whether the expression matches somewhere in `text`; null if the text is too long to search with it. */
export function textContains(text: string, source: string): boolean | null {
  const expression = compile(source);
  return expression.programSize() * text.length > MAX_WORK ? null : expression.test(comparable(text));
}
