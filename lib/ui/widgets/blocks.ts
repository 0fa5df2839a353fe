import { clip, fit, gap, type Line, lineWidth, rule, type Span, span, type Style, textWidth } from "../lines/line.ts";

/** A paragraph or a line of code. It is laid out only when it comes into view, so length costs nothing. */
export interface TextBlock {
  /** What a search looks through. */
  readonly text: string;
  /** It only keeps other blocks apart, and a cursor passes over it. */
  readonly spacer?: boolean;
  /** At least one row, none wider than `width`. */
  rows(width: number): readonly Line[];
}

/** A row among blocks. It stays on the same text when the width changes. */
export interface ScrollPosition {
  readonly block: number;
  readonly row: number;
}

/** The part of the screen in which blocks are shown. */
export interface Viewport {
  width: number;
  height: number;
}

/** The first row of the first block. */
export const TOP: ScrollPosition = { block: 0, row: 0 };

/** A block that keeps its rows for as long as the width stays. */
export function block(text: string, layOut: (width: number) => readonly Line[]): TextBlock {
  let known: { width: number; rows: readonly Line[] } | undefined;
  return {
    text,
    rows(width: number): readonly Line[] {
      if (known?.width !== width) known = { width, rows: layOut(Math.max(1, width)) };
      return known.rows.length > 0 ? known.rows : [[]];
    },
  };
}

/** An empty row. */
export const BLANK: TextBlock = { ...block("", () => []), spacer: true };

/** The rows that fill the viewport from `top` on. */
export function visibleRows(blocks: readonly TextBlock[], top: ScrollPosition, viewport: Viewport): Line[] {
  return rowsInView(blocks, top, viewport).map(({ line }) => line);
}

/** Those rows, each with the index of its block. */
export function rowsInView(
  blocks: readonly TextBlock[],
  top: ScrollPosition,
  { width, height }: Viewport,
): { line: Line; block: number }[] {
  const rows: { line: Line; block: number }[] = [];
  for (let block = top.block; block < blocks.length && rows.length < height; block++) {
    const own = blocks[block].rows(width);
    const first = block === top.block ? Math.min(top.row, own.length - 1) : 0;
    rows.push(...own.slice(first, first + height - rows.length).map((line) => ({ line, block })));
  }
  return rows;
}

/** Whether one position comes before another. */
export function isBefore(one: ScrollPosition, other: ScrollPosition): boolean {
  return one.block < other.block || (one.block === other.block && one.row < other.row);
}

/** The position from which the last row is just in view. */
export function lastPage(blocks: readonly TextBlock[], { width, height }: Viewport): ScrollPosition {
  return walk(blocks, { block: blocks.length, row: 0 }, -Math.max(1, height), width);
}

/** Whether the last row is in view from `top`. */
export function isAtEnd(blocks: readonly TextBlock[], top: ScrollPosition, viewport: Viewport): boolean {
  return blocks.length - top.block <= viewport.height && !isBefore(top, lastPage(blocks, viewport));
}

/** `top` moved by `rows`, no further than the first row or the last page. */
export function scrolled(
  blocks: readonly TextBlock[],
  top: ScrollPosition,
  rows: number,
  viewport: Viewport,
): ScrollPosition {
  const moved = walk(blocks, top, rows, viewport.width);
  return isAtEnd(blocks, moved, viewport) ? lastPage(blocks, viewport) : moved;
}

function walk(blocks: readonly TextBlock[], from: ScrollPosition, rows: number, width: number): ScrollPosition {
  let { block, row } = from;
  row += rows;
  while (row < 0 && block > 0) row += blocks[--block].rows(width).length;
  while (block < blocks.length && row >= blocks[block].rows(width).length) row -= blocks[block++].rows(width).length;
  return { block, row: Math.max(0, row) };
}

/** The columns that a frame's borders and margins take. */
export const FRAME_EDGES = 4;
/** The least width at which a side pane stands beside a panel or a document. */
export const WIDE = 110;

/** What a frame holds and how it is labelled. */
export interface FrameContent {
  title: Line;
  body: readonly Line[];
  /** For each row of the body, what stands in the one column between it and the left border. */
  margin?: readonly Span[];
  /** At the right end of the lower border. */
  status?: Line;
  border?: Style;
}

/** A titled box with round corners, of exactly `width` columns and `height` rows. */
export function frame(framed: FrameContent, width: number, height: number): Line[] {
  const { title, body, margin = [], status = [], border = "faint" } = framed;
  if (height < 3) return fill(body, height).map((line) => fit(line, width));
  const label = (line: Line): Line => line.length === 0 ? [] : [gap(1), ...clip(line, width - 6), gap(1)];
  const [top, bottom] = [label(title), label(status)];
  const side = span("│", border);
  return [
    [span("╭─", border), ...top, rule("─", width - 3 - lineWidth(top), border), span("╮", border)],
    ...fill(body, height - 2)
      .map((line, row) => [side, margin[row] ?? gap(1), ...fit(line, width - FRAME_EDGES), gap(1), side]),
    [span("╰", border), rule("─", width - 3 - lineWidth(bottom), border), ...bottom, span("─╯", border)],
  ];
}

/** Exactly `height` rows: the first of `lines`, then empty ones. */
export function fill(lines: readonly Line[], height: number): Line[] {
  return Array.from({ length: Math.max(0, height) }, (_, row) => lines[row] ?? []);
}

/** Two panes side by side. The left one's rows must all be equally wide. */
export function beside(left: readonly Line[], right: readonly Line[]): Line[] {
  return left.map((line, row) => [...line, ...right[row] ?? []]);
}

/** At most `height` consecutive items, with the one at `focus` as near to their middle as it can be. */
export function around<Item>(items: readonly Item[], focus: number, height: number): Item[] {
  const start = Math.max(0, Math.min(focus - Math.floor(height / 2), items.length - height));
  return items.slice(start, start + Math.max(0, height));
}

/** A row of a list, marked across `width` if it is the selected one. */
export function listRow(line: Line, selected: boolean, width: number): Line {
  if (!selected) return [gap(2), ...line];
  return fit([span("▸ "), ...line], width).map(({ text }) => ({ text, style: "selected" }));
}

/** A path without as many of its first folders as `width` needs: its end tells more than its start. */
export function shortPath(path: string, width: number): string {
  const parts = path.split("/");
  let short = path;
  while (textWidth(short) > width && parts.length > 1) {
    parts.shift();
    short = parts.length > 1 ? `…/${parts.join("/")}` : parts[0];
  }
  return short;
}
