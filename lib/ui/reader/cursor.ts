import { type Block, isBefore, type Position, rowsInView, scrolled, type Viewport } from "../widgets/blocks.ts";

/** A cursor on one of a document's blocks, and where the document is scrolled to. */
export interface Pointer {
  cursor: number;
  top: Position;
}

/** The rows that stay in view beyond the cursor. */
const MARGIN = 2;

/** The cursor on that block, scrolled into view by as little as it takes. */
export function pointAt(blocks: readonly Block[], top: Position, cursor: number, viewport: Viewport): Pointer {
  const margin = Math.min(MARGIN, viewport.height >> 2);
  const latest = scrolled(blocks, { block: cursor, row: 0 }, -margin, viewport);
  const earliest = scrolled(blocks, { block: cursor + 1, row: 0 }, margin - viewport.height, viewport);
  const shown = isBefore(top, earliest) ? earliest : top;
  return { cursor, top: isBefore(latest, shown) ? latest : shown };
}

/** The cursor on the next or previous block. A block that is taller than the view is scrolled through first. */
export function stepCursor(blocks: readonly Block[], { cursor, top }: Pointer, by: number, view: Viewport): Pointer {
  const moved = scrolled(blocks, top, by, view);
  const isCut = by > 0
    ? rowsInView(blocks, top, { ...view, height: view.height + 1 })[view.height]?.block === cursor
    : top.block === cursor && top.row > 0;
  if (isCut) return { cursor, top: moved };
  let next = cursor + by;
  while (blocks[next]?.spacer) next += by;
  return blocks[next] ? pointAt(blocks, top, next, view) : { cursor, top };
}

/** Scrolled by `rows`, with the cursor at the same height on the screen, or at the end that it cannot scroll past. */
export function scrollCursor(blocks: readonly Block[], pointer: Pointer, rows: number, viewport: Viewport): Pointer {
  const top = scrolled(blocks, pointer.top, rows, viewport);
  const shown = rowsInView(blocks, top, viewport);
  const isStuck = !isBefore(top, pointer.top) && !isBefore(pointer.top, top);
  const wanted = isStuck ? (rows < 0 ? 0 : Infinity) : Math.max(MARGIN, cursorRow(blocks, pointer, viewport));
  return { top, cursor: nearestText(blocks, shown[Math.min(wanted, shown.length - 1)].block) };
}

/** The row of the view in which the cursor's block starts. */
export function cursorRow(blocks: readonly Block[], { cursor, top }: Pointer, viewport: Viewport): number {
  return Math.max(0, rowsInView(blocks, top, viewport).findIndex(({ block }) => block === cursor));
}

/** `index`, or the nearest block to it that is not a spacer. */
export function nearestText(blocks: readonly Block[], index: number): number {
  for (let distance = 0; distance < blocks.length; distance++) {
    for (const at of [index + distance, index - distance]) if (blocks[at] && !blocks[at].spacer) return at;
  }
  return 0;
}
