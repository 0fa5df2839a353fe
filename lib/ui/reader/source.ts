// deno-lint-ignore-file no-control-regex
import { type Line, span } from "../lines/line.ts";
import { colourLines, languageOf } from "./syntax.ts";

/** A line is shown up to this many characters, and then says how many more it has. */
export const LONGEST_LINE = 2000;
/** Some grammars take time with the square of a line's length. */
const LONGEST_COLOURED = 300;
/** Lines are coloured in pieces of about this many, and of at most `LONGEST_PIECE`. */
const PIECE = 24;
const LONGEST_PIECE = 160;

const INVISIBLE = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
/** What opens a comment or a string that may go on for many lines, in most languages. */
const OPENER = /"""|'''|```|`|(?<![^\s({])\/\*/g;

/** The lines of a file, for showing. Only the pieces that are asked for are ever coloured. */
export class Source {
  readonly lines: readonly string[];
  readonly #language: string | null;
  /** Where each piece starts, as far as the file has been looked through. */
  readonly #starts = [0];
  readonly #pieces = new Map<number, Line[]>();

  /** `name` is a path or the label of a code fence. */
  constructor(lines: readonly string[], name: string) {
    this.lines = lines;
    this.#language = languageOf(name);
  }

  /** The line at `index` as it is shown. A character that a terminal would hide or obey is spelled out. */
  text(index: number): string {
    return this.lines[index].slice(0, LONGEST_LINE).replace(/^\ufeff|\r$/g, "").replaceAll("\t", "    ")
      .replace(INVISIBLE, (it) => `<U+${it.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`).toWellFormed();
  }

  /** That text in the colours of its syntax. */
  coloured(index: number): Line {
    const text = this.text(index);
    const more = this.lines[index].length - LONGEST_LINE;
    if (more > 0) return [span(text), span(` … and ${more} more characters`, "warning")];
    if (this.#language === null || text.length > LONGEST_COLOURED) return [span(text)];

    const starts = this.#starts;
    while (starts[starts.length - 1] <= index) starts.push(this.#endOfPiece(starts[starts.length - 1]));
    const piece = starts.findLastIndex((start) => start <= index);
    let lines = this.#pieces.get(piece);
    if (!lines) {
      const texts = Array.from({ length: starts[piece + 1] - starts[piece] }, (_, at) => this.text(starts[piece] + at));
      lines = colourLines(texts.map((it) => it.length > LONGEST_COLOURED ? "" : it), this.#language);
      this.#pieces.set(piece, lines);
    }
    return lines[index - starts[piece]];
  }

  /** A piece is coloured by itself, so it does not end within what looks like a long comment or string. */
  #endOfPiece(start: number): number {
    const most = Math.min(this.lines.length, start + LONGEST_PIECE);
    let closer: string | null = null;
    for (let end = start; end < most; end++) {
      if (closer === null && end - start >= PIECE) return end;
      closer = stillOpen(this.lines[end].slice(0, LONGEST_COLOURED), closer);
    }
    return most;
  }
}

/** What must still come to close a comment or string after `line`, given what had to before it. */
function stillOpen(line: string, closer: string | null): string | null {
  for (let at = 0;;) {
    if (closer !== null) {
      const found = line.indexOf(closer, at);
      if (found < 0) return closer;
      at = found + closer.length;
    }
    OPENER.lastIndex = at;
    const opener = OPENER.exec(line)?.[0];
    if (opener === undefined) return null;
    [at, closer] = [OPENER.lastIndex, opener === "/*" ? "*/" : opener];
  }
}
