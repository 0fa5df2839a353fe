import type { Line } from "../lines/line.ts";

/** A paragraph or a line of code. It is laid out only when it comes into view, so length costs nothing. */
export interface Block {
  /** What a search looks through. */
  readonly text: string;
  /** It only keeps other blocks apart, and a cursor passes over it. */
  readonly spacer?: boolean;
  /** At least one row, none wider than `width`. */
  rows(width: number): readonly Line[];
}

/** A row among blocks. It stays on the same text when the width changes. */
export interface Position {
  readonly block: number;
  readonly row: number;
}

/** The part of the screen in which blocks are shown. */
export interface Viewport {
  width: number;
  height: number;
}

/** The first row of the first block. */
export const TOP: Position = { block: 0, row: 0 };

/** A block that keeps its rows for as long as the width stays. */
export function block(text: string, layOut: (width: number) => readonly Line[]): Block {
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
export const BLANK: Block = { ...block("", () => []), spacer: true };

/** The rows that fill the viewport from `top` on. */
export function visibleRows(blocks: readonly Block[], top: Position, viewport: Viewport): Line[] {
  return rowsInView(blocks, top, viewport).map(({ line }) => line);
}

/** Those rows, each with the index of its block. */
export function rowsInView(
  blocks: readonly Block[],
  top: Position,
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
export function isBefore(one: Position, other: Position): boolean {
  return one.block < other.block || (one.block === other.block && one.row < other.row);
}

/** The position from which the last row is just in view. */
export function lastPage(blocks: readonly Block[], { width, height }: Viewport): Position {
  return walk(blocks, { block: blocks.length, row: 0 }, -Math.max(1, height), width);
}

/** Whether the last row is in view from `top`. */
export function isAtEnd(blocks: readonly Block[], top: Position, viewport: Viewport): boolean {
  return blocks.length - top.block <= viewport.height && !isBefore(top, lastPage(blocks, viewport));
}

/** `top` moved by `rows`, no further than the first row or the last page. */
export function scrolled(blocks: readonly Block[], top: Position, rows: number, viewport: Viewport): Position {
  const moved = walk(blocks, top, rows, viewport.width);
  return isAtEnd(blocks, moved, viewport) ? lastPage(blocks, viewport) : moved;
}

function walk(blocks: readonly Block[], from: Position, rows: number, width: number): Position {
  let { block, row } = from;
  row += rows;
  while (row < 0 && block > 0) row += blocks[--block].rows(width).length;
  while (block < blocks.length && row >= blocks[block].rows(width).length) row -= blocks[block++].rows(width).length;
  return { block, row: Math.max(0, row) };
}
