import type { FileDiff } from "../../git/comparison.ts";
import { type LineChange, splitLines } from "../../text/line_changes.ts";
import { type Line, markRanges } from "../lines/line.ts";
import { Source } from "../reader/source.ts";
import { changedWords, pairLines } from "./words.ts";

/** The unchanged lines that are shown around a change. */
export const CONTEXT = 3;
/** In a longer change, lines are paired by their position alone. */
const MOST_PAIRED = 200;

/** The two texts of a changed file, ready to be shown. */
export class Content {
  readonly diff: FileDiff;
  readonly before: Source;
  readonly after: Source;
  readonly #pairs = new Map<LineChange, [old: number, now: number][]>();

  constructor(path: string, diff: FileDiff) {
    this.diff = diff;
    this.before = new Source(splitLines(diff.before), path);
    this.after = new Source(splitLines(diff.after), path);
  }

  /** A removed or added line of `change`, by its index in its file, with the words that changed marked. */
  changedLine(change: LineChange, side: "removed" | "added", index: number): Line {
    const line = (side === "removed" ? this.before : this.after).coloured(index).map((it) => ({ ...it, tint: side }));
    const pair = this.#pair(change, side, index);
    const words = pair && changedWords(this.before.text(pair[0]), this.after.text(pair[1]));
    return markRanges(line, words?.[side] ?? [], { tint: `${side}-word` });
  }

  /** The changes that git would put into one hunk with `change`. */
  hunk(change: LineChange): LineChange[] {
    const { changes } = this.diff;
    const joins = (index: number): boolean => changes[index]?.newStart - changes[index - 1]?.newEnd <= 2 * CONTEXT;
    let first = changes.indexOf(change);
    let end = first + 1;
    while (joins(first)) first--;
    while (joins(end)) end++;
    return changes.slice(first, end);
  }

  #pair(change: LineChange, side: "removed" | "added", index: number): [old: number, now: number] | undefined {
    const { oldStart, oldEnd, newStart, newEnd } = change;
    if (oldEnd - oldStart === newEnd - newStart || Math.max(oldEnd - oldStart, newEnd - newStart) > MOST_PAIRED) {
      const offset = index - (side === "removed" ? oldStart : newStart);
      return oldStart + offset < oldEnd && newStart + offset < newEnd
        ? [oldStart + offset, newStart + offset]
        : undefined;
    }
    if (!this.#pairs.has(change)) {
      const pairs = pairLines(this.before.lines.slice(oldStart, oldEnd), this.after.lines.slice(newStart, newEnd));
      this.#pairs.set(change, pairs.map(([old, now]) => [oldStart + old, newStart + now]));
    }
    return this.#pairs.get(change)?.find((pair) => pair[side === "removed" ? 0 : 1] === index);
  }
}
