import { splitLines } from "../../text/line_changes.ts";
import { gap, type Line, lineText, span } from "../lines/line.ts";
import { chopLine, wrap } from "../lines/wrap.ts";
import { BLANK, type Block, block } from "../widgets/blocks.ts";
import { Source } from "./source.ts";

/** An entry of a document's outline: a heading, or a file of a diff. */
export interface Section {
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
export interface Document {
  blocks: readonly Block[];
  sections: readonly Section[];
}

/** A block that knows which lines of its file it shows, counted from 1. Those between paragraphs show none. */
export interface SourceBlock extends Block {
  readonly lines?: { first: number; last: number };
}

/** A file to read. */
export interface FileDocument extends Document {
  blocks: readonly SourceBlock[];
}

/** A block of wrapped prose. */
export function paragraph(line: Line, lead: Line = []): Block {
  return block(lineText(line), (width) => wrap(line, width, lead));
}

/** A document that only says `text`. */
export function remark(text: string): Document {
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
export function sectioned(groups: readonly (readonly [title: string, blocks: readonly Block[]])[]): Document {
  let blocks: Block[] = [];
  const sections: Section[] = [];
  for (const [title, body] of groups.filter(([, body]) => body.length > 0)) {
    if (blocks.length > 0) blocks.push(BLANK);
    sections.push({ title, depth: 0, detail: [], block: blocks.length });
    blocks = [...blocks, paragraph([span(title, "heading")]), ...body];
  }
  return { blocks, sections };
}
