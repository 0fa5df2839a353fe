import { gap, type Line, lineText, span, type Style } from "../lines/line.ts";
import { chop, wrap } from "../lines/wrap.ts";
import { type Block, block } from "../widgets/blocks.ts";

/** An entry of a document's outline: a heading, or a file of a diff. */
export interface Section {
  title: string;
  depth: number;
  /** Shown at the right, such as a file's added and removed lines. */
  detail: Line;
  /** The index of its first block. */
  block: number;
}

/** Something to read. */
export interface Document {
  blocks: readonly Block[];
  sections: readonly Section[];
}

/** A block of wrapped prose. */
export function paragraph(line: Line, lead: Line = []): Block {
  return block(lineText(line), (width) => wrap(line, width, lead));
}

/** A document that only says `text`. */
export function remark(text: string): Document {
  return { blocks: [paragraph([span(text, "faint")])], sections: [] };
}

/** A line of code after its gutter, which is ASCII. A long one goes on below, so that nothing is hidden. */
export function codeRows(gutter: string, text: string, style: Style, width: number): Line[] {
  return chop(span(text, style), width - gutter.length).map((piece, row) => [
    row === 0 ? span(gutter, "faint") : gap(gutter.length),
    piece,
  ]);
}

/** A file that is not Markdown, with line numbers. */
export function sourceDocument(text: string): Document {
  const lines = text.replace(/\n$/, "").split("\n");
  const digits = `${lines.length}`.length;
  const blocks = lines.map((line, index) =>
    block(line, (width) => codeRows(`${index + 1}`.padStart(digits) + "  ", line, "plain", width))
  );
  return { blocks, sections: [] };
}

/** Titled groups of blocks as one document. Empty groups are left out. */
export function sectioned(groups: readonly (readonly [title: string, blocks: readonly Block[]])[]): Document {
  let blocks: Block[] = [];
  const sections: Section[] = [];
  for (const [title, body] of groups.filter(([, body]) => body.length > 0)) {
    if (blocks.length > 0) blocks.push(paragraph([]));
    sections.push({ title, depth: 0, detail: [], block: blocks.length });
    blocks = [...blocks, paragraph([span(title, "heading")]), ...body];
  }
  return { blocks, sections };
}
