import { type LineChange, lineChanges } from "../../text/line_changes.ts";

/** Lines of a file, counted from 1, with both ends included. */
export interface LineRange {
  first: number;
  last: number;
}

/** Where some lines are in a newer version of their file, and what has happened to them. */
export interface Followed {
  /** Null if the file has no lines any more. */
  range: LineRange | null;
  /** What was taken out and put in at those lines or directly next to them. Both are empty if nothing was. */
  removed: string[];
  added: string[];
}

/** Follows a range of `before`, or with null the whole file, into `after`. */
export function follow(before: readonly string[], after: readonly string[], range: LineRange | null): Followed {
  const all = lineChanges(before, after);
  const told = (changes: LineChange[]): Omit<Followed, "range"> => ({
    removed: changes.flatMap(({ oldStart, oldEnd }) => before.slice(oldStart, oldEnd)),
    added: changes.flatMap(({ newStart, newEnd }) => after.slice(newStart, newEnd)),
  });
  if (range === null) return { range, ...told(all) };

  const [start, end] = [range.first - 1, range.last];
  const changes = all.flatMap((change) => lineByLine(change, start, end));
  const touching = changes.filter(({ oldStart, oldEnd }) =>
    oldStart === oldEnd ? oldStart >= start && oldStart <= end : oldStart < end && oldEnd > start
  );
  const quote = before.slice(start, end);
  const moved = touching.some(({ oldStart, oldEnd }) => oldStart < oldEnd) && occurrences(before, quote).length === 1
    ? occurrences(after, quote)
    : [];
  if (moved.length === 1) return { range: { first: moved[0] + 1, last: moved[0] + quote.length }, ...told([]) };

  const within = (line: number): number => Math.max(1, Math.min(after.length, line));
  const last = within(newPlace(changes, end - 1).newEnd);
  const first = Math.min(last, within(newPlace(changes, start).newStart + 1));
  return { range: after.length === 0 ? null : { first, last }, ...told(touching) };
}

/** A change that keeps its number of lines is taken line for line, so only its part within the range counts. */
function lineByLine(change: LineChange, start: number, end: number): LineChange[] {
  const shift = change.newStart - change.oldStart;
  if (change.newEnd - change.oldEnd !== shift) return [change];
  const [oldStart, oldEnd] = [Math.max(start, change.oldStart), Math.min(end, change.oldEnd)];
  return oldStart < oldEnd ? [{ oldStart, oldEnd, newStart: oldStart + shift, newEnd: oldEnd + shift }] : [];
}

/** The new lines that stand for the old line at `index`. */
function newPlace(changes: readonly LineChange[], index: number): { newStart: number; newEnd: number } {
  const change = changes.findLast(({ oldStart }) => oldStart <= index);
  if (change && index < change.oldEnd) return change;
  const newStart = index + (change ? change.newEnd - change.oldEnd : 0);
  return { newStart, newEnd: newStart + 1 };
}

function occurrences(lines: readonly string[], quote: readonly string[]): number[] {
  const found: number[] = [];
  for (let at = lines.indexOf(quote[0]); at >= 0 && found.length < 2; at = lines.indexOf(quote[0], at + 1)) {
    if (quote.every((line, offset) => lines[at + offset] === line)) found.push(at);
  }
  return found;
}
