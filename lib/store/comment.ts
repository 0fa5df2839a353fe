import { type LineChange, lineChanges } from "../text/line_changes.ts";

/** What a comment is about. */
export interface Target {
  /** Null for the work as a whole. */
  path: string | null;
  /** Null for the whole file. For lines that were removed, it is the line after which they stood. */
  range: LineRange | null;
  /** If it is only about removed lines: their numbers in the old file. */
  removed: LineRange | null;
  /** The lines as the person saw them. If any was removed, each has its sign from the diff. */
  quote: string[];
  /** The key of the flag or reviewer's finding that it was made from. */
  origin: string | null;
}

/** A person's remark on the work. It is pending until Modify sends it. */
export interface Comment extends Target {
  id: number;
  text: string;
  sent: { at: string; checkpoint: number } | null;
  /** The path that its file had when it was written or, once it is sent, then; absent if that is still its path. */
  renamed_from?: string;
}

/** A comment at the place where its lines are now. */
export interface PlacedComment extends Comment {
  /** What has changed there since it was written or, once it is sent, since then. Null if nothing has. */
  change: { removed: string[]; added: string[] } | null;
  /** Whether anything in its file has changed since then. */
  fileChanged: boolean;
}

/** The target that is a whole file, or with null the whole work. */
export function wholeFile(path: string | null): Target {
  return { path, range: null, removed: null, quote: [], origin: null };
}

/** The comments that Modify would send. */
export function pending<Kind extends Comment>(comments: readonly Kind[]): Kind[] {
  return comments.filter(({ sent }) => sent === null);
}

/** A range as "12" or "12-15". */
export function formatRange({ first, last }: LineRange): string {
  return first === last ? `${first}` : `${first}-${last}`;
}

/** A target's place, as "src/a.ts:12-15". */
export function formatPlace({ path, range, removed }: Pick<Target, "path" | "range" | "removed">): string {
  if (path === null) return "the whole change";
  if (removed) return `${path}, removed ${removed.first === removed.last ? "line" : "lines"} ${formatRange(removed)}`;
  return range ? `${path}:${formatRange(range)}` : path;
}

/** What came of a sent comment, in a few words. */
export function formatOutcome(comment: PlacedComment): string {
  const { path, range, change, fileChanged, renamed_from } = comment;
  if (path === null) return "sent";
  if (renamed_from !== undefined) return `renamed from ${renamed_from}${change ? ", and changed" : ""}`;
  if (change) return range ? "changed here" : "the file changed";
  return fileChanged ? "nothing changed here, but elsewhere in the file" : "nothing changed here";
}

/** Lines of a file, counted from 1, with both ends included. */
export interface LineRange {
  first: number;
  last: number;
}

/** Where some lines are in a newer version of their file, and what has happened to them. */
interface Followed {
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
