// deno-lint-ignore-file no-control-regex
import { splitLines } from "../../text/line_changes.ts";
import { languageOf, tokenise } from "../../text/syntax.ts";
import { gap, type Line, lineText, type Span, span, type Style } from "../lines/line.ts";
import { chopLine, wrap } from "../lines/wrap.ts";
import { BLANK, block, type TextBlock } from "../widgets/blocks.ts";

/** An entry of a document's outline: a heading, or a file of a diff. */
export interface OutlineEntry {
  title: string;
  depth: number;
  /** Shown at the right, such as a file's added and removed lines. */
  detail: Line;
  /** The index of its first block. */
  block: number;
  /** For a file: the mark before its name, and the folders that the outline lists just above it. */
  file?: { mark: Line; folders: readonly { name: string; depth: number }[] };
}

/** Something to read. */
export interface TextDocument {
  blocks: readonly TextBlock[];
  sections: readonly OutlineEntry[];
}

/** A block that knows which lines of its file it shows, counted from 1. Those between paragraphs show none. */
export interface SourceBlock extends TextBlock {
  readonly lines?: { first: number; last: number };
}

/** A file to read. */
export interface FileDocument extends TextDocument {
  blocks: readonly SourceBlock[];
}

/** A block of wrapped prose. */
export function paragraph(line: Line, lead: Line = []): TextBlock {
  return block(lineText(line), (width) => wrap(line, width, lead));
}

/** A document that only says `text`. */
export function messageDocument(text: string): TextDocument {
  return { blocks: [paragraph([span(text, "faint")])], sections: [] };
}

/** A file that is not Markdown, in colour and with line numbers. */
export function sourceDocument(text: string, path: string): FileDocument {
  const source = new Source(splitLines(text), path);
  const digits = `${source.lines.length}`.length;
  const blocks = source.lines.map((line, index) => ({
    ...block(line, (width) =>
      chopLine(source.coloured(index), width - digits - 2).map((code, row) => [
        span((row === 0 ? `${index + 1}` : "").padStart(digits), "gutter"),
        gap(2),
        ...code,
      ])),
    lines: { first: index + 1, last: index + 1 },
  }));
  return { blocks, sections: [] };
}

/** Titled groups of blocks as one document. Empty groups are left out. */
export function sectioned(groups: readonly (readonly [title: string, blocks: readonly TextBlock[]])[]): TextDocument {
  let blocks: TextBlock[] = [];
  const sections: OutlineEntry[] = [];
  for (const [title, body] of groups.filter(([, body]) => body.length > 0)) {
    if (blocks.length > 0) blocks.push(BLANK);
    sections.push({ title, depth: 0, detail: [], block: blocks.length });
    blocks = [...blocks, paragraph([span(title, "heading")]), ...body];
  }
  return { blocks, sections };
}

/** A line is shown up to this many characters, and then says how many more it has. */
const LONGEST_LINE = 2000;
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

/** The delimiter of the comment or string that is open at the end of `line`. `closer` is the one open at its start. */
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

/** The style of each of highlight.js's scopes. Any other keeps the style around it. */
const STYLES: Record<string, Style> = {
  "hljs-keyword": "keyword",
  "hljs-name": "keyword",
  "hljs-selector-tag": "keyword",
  "hljs-meta": "keyword",
  "hljs-bullet": "keyword",
  "hljs-string": "string",
  "hljs-regexp": "string",
  "hljs-code": "string",
  "hljs-number": "constant",
  "hljs-literal": "constant",
  "hljs-symbol": "constant",
  "hljs-type": "constant",
  "hljs-built_in": "constant",
  "hljs-title": "definition",
  "hljs-section": "definition",
  "hljs-selector-class": "definition",
  "hljs-selector-id": "definition",
  "hljs-strong": "strong",
  "hljs-emphasis": "emphasis",
  "hljs-comment": "comment",
  "hljs-subst": "plain",
};

/** Consecutive lines, which are safe to show, in the colours of their syntax. */
function colourLines(lines: readonly string[], language: string): Line[] {
  const coloured: Span[][] = [[]];
  for (const token of tokenise(lines.join("\n"), language)) {
    const style = token.scopes.reduce((outer: Style, scope) => STYLES[scope] ?? outer, "plain");
    token.text.split("\n").forEach((text, index) => {
      if (index > 0) coloured.push([]);
      const line = coloured[coloured.length - 1];
      if (line.at(-1)?.style === style) line.push({ text: line.pop()?.text + text, style });
      else if (text !== "") line.push({ text, style });
    });
  }
  return coloured;
}
