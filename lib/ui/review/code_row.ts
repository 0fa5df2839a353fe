import type { LineChange } from "../../text/line_changes.ts";
import { fit, gap, type Line, span, type Tint } from "../lines/line.ts";
import { chopLine } from "../lines/wrap.ts";
import type { Content } from "./content.ts";
import type { Row, Spot } from "./row.ts";

/** What the lines of one file's diff have in common. */
export interface Listing {
  path: string;
  content: Content;
  /** The old file stands beside the new one. */
  split: boolean;
}

const SIGNS = { unchanged: span("  "), added: span("+ ", "good"), removed: span("- ", "bad") };

/** A line of a diff or, side by side, two. It is a class because a diff may have a great many, of which few are drawn. */
export class CodeRow implements Row {
  readonly #listing: Listing;
  readonly #old: number | null;
  readonly #now: number | null;
  readonly #change: LineChange | null;
  #known: { width: number; rows: Line[] } | null = null;

  /** `old` and `now` are the line's numbers in the old and the new file, counted from 1. */
  constructor(listing: Listing, old: number | null, now: number | null, change: LineChange | null) {
    this.#listing = listing;
    this.#old = old;
    this.#now = now;
    this.#change = change;
  }

  get path(): string {
    return this.#listing.path;
  }

  get line(): number {
    return this.#now ?? Math.max(1, this.#change?.newStart ?? 0);
  }

  get spot(): Spot {
    return { is: "code", old: this.#old, now: this.#now, change: this.#change };
  }

  get text(): string {
    const { before, after } = this.#listing.content;
    const removed = this.#change && this.#old !== null ? before.lines[this.#old - 1] + "\n" : "";
    return removed + (this.#now === null ? "" : after.lines[this.#now - 1]);
  }

  rows(width: number): readonly Line[] {
    if (this.#known?.width !== width) this.#known = { width, rows: this.#layOut(width) };
    return this.#known.rows;
  }

  #layOut(width: number): Line[] {
    if (!this.#listing.split) return this.#side(this.#now === null ? "removed" : "added", width);
    const half = (width - 1) >> 1;
    const [left, right] = [this.#side("removed", half), this.#side("added", half)];
    return Array.from(
      { length: Math.max(left.length, right.length) },
      (_, row) => [...left[row] ?? [gap(half)], span("│", "faint"), ...right[row] ?? []],
    );
  }

  #side(side: "removed" | "added", width: number): Line[] {
    const { content } = this.#listing;
    const number = side === "removed" ? this.#old : this.#now;
    if (number === null) return [];
    const tint: Tint = this.#change ? side : "unchanged";
    const code = this.#change
      ? content.changedLine(this.#change, side, number - 1)
      : content.after.coloured((this.#now ?? 1) - 1);
    const digits = gutterWidth(content);
    // The sign is repeated on a long line's further rows: without colour, it alone tells added from removed.
    return chopLine(code, Math.max(1, width - digits - 3)).map((piece, row) => {
      const gutter = span(`${row === 0 ? number : ""}`.padStart(digits), "gutter");
      return fit([gutter, gap(1), SIGNS[tint], ...piece], width).map((it) => ({ tint, ...it }));
    });
  }
}

/** The columns that a file's line numbers take. */
export function gutterWidth({ before, after }: Content): number {
  return Math.max(3, `${Math.max(before.lines.length, after.lines.length)}`.length);
}
