import { clip, fit, gap, type Line, lineWidth, rule, type Span, span, type Style } from "../lines/line.ts";
import { textWidth } from "../lines/width.ts";

/** The columns that a frame's borders and margins take. */
export const FRAME_EDGES = 4;
/** The least width at which a side pane stands beside a panel or a document. */
export const WIDE = 110;

/** What a frame holds and how it is labelled. */
export interface Framed {
  title: Line;
  body: readonly Line[];
  /** For each row of the body, what stands in the one column between it and the left border. */
  margin?: readonly Span[];
  /** At the right end of the lower border. */
  status?: Line;
  border?: Style;
}

/** A titled box with round corners, of exactly `width` columns and `height` rows. */
export function frame(framed: Framed, width: number, height: number): Line[] {
  const { title, body, margin = [], status = [], border = "faint" } = framed;
  if (height < 3) return fill(body, height).map((line) => fit(line, width));
  const label = (line: Line): Line => line.length === 0 ? [] : [gap(1), ...clip(line, width - 6), gap(1)];
  const [top, bottom] = [label(title), label(status)];
  const side = span("│", border);
  return [
    [span("╭─", border), ...top, rule("─", width - 3 - lineWidth(top), border), span("╮", border)],
    ...fill(body, height - 2).map((
      line,
      row,
    ) => [side, margin[row] ?? gap(1), ...fit(line, width - FRAME_EDGES), gap(1), side]),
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
