import { diffArrays } from "diff";
import { GITLINK } from "../../git/changes.ts";
import { type ChangedFile, type FileDiff, LARGEST_COMPARED, type LineCounts } from "../../git/comparison.ts";
import type { LineRange } from "../../store/comment.ts";
import { type LineChange, splitLines } from "../../text/line_changes.ts";
import { type Line, markRanges } from "../lines/line.ts";
import { Source } from "../reader/document.ts";

/** A changed file, and how much of it is shown. */
export interface FileView {
  readonly file: ChangedFile;
  /** Null until they are known, and for a file that is not text. */
  readonly counts: LineCounts | null;
  /** Its lines; or a sentence that says why they are not shown; or null until they have been read. */
  readonly content: Content | string | null;
  /** The unchanged lines that the person has asked to see. */
  readonly opened: readonly LineRange[];
  readonly read: boolean;
  /** Only its heading and its notes are shown. */
  readonly folded: boolean;
}

const MAX_LINES = 200_000;
/** Git looks this far into a file for the NUL that makes it binary. */
const SNIFFED = 8000;

/** A file of which only the name and the size are known. It is folded if `marks` has this version of it as read. */
export function fileView(file: ChangedFile, marks: ReadonlyMap<string, string>): FileView {
  const size = Math.max(file.before?.size ?? 0, file.after?.size ?? 0);
  const read = marks.get(file.path) === versionOf(file);
  const content = size > LARGEST_COMPARED ? tooLarge(file) : null;
  return { file, counts: null, content, opened: [], read, folded: read };
}

/** The file with its lines. */
export function withContent(view: FileView, diff: FileDiff): FileView {
  const { file } = view;
  if ([diff.before, diff.after].some((text) => text.slice(0, SNIFFED).includes("\0"))) {
    return { ...view, counts: null, content: `Not text (${sizes(file)}).` };
  }
  const counts = { added: 0, removed: 0 };
  for (const { oldStart, oldEnd, newStart, newEnd } of diff.changes) {
    counts.added += newEnd - newStart;
    counts.removed += oldEnd - oldStart;
  }
  return {
    ...view,
    counts,
    content: counts.added + counts.removed > MAX_LINES ? tooLarge(file) : new Content(file.path, diff),
  };
}

/** Names the file as it is now. A read mark holds for as long as this stays the same. */
export function versionOf({ after }: ChangedFile): string {
  return after ? `${after.mode} ${after.object}` : "deleted";
}

/** The bytes that reading the file takes. */
export function bytesOf({ file: { before, after } }: FileView): number {
  return (before?.size ?? 0) + (after?.size ?? 0);
}

/** What has happened to the file, other than to its lines. */
export function describeFile({ file: { before, after }, content }: FileView): string[] {
  const kind = (mode: string): string =>
    ({ "100755": "executable", "120000": "link", [GITLINK]: "submodule" })[mode] ?? "file";
  if (!before || !after) return [after ? `new ${kind(after.mode)}` : "deleted"];
  const facts = before.path === after.path ? [] : [`moved from ${before.path}`];
  if (before.mode !== after.mode) facts.push(`${kind(before.mode)} → ${kind(after.mode)}`);
  if (!(content instanceof Content) || content.diff.before === "" || content.diff.after === "") return facts;
  const [was, is] = [content.diff.before, content.diff.after];
  const ending = (text: string): string => text.includes("\r\n") ? "CRLF" : "LF";
  if (ending(was) !== ending(is)) facts.push(`line endings ${ending(was)} → ${ending(is)}`);
  if (was.endsWith("\n") !== is.endsWith("\n")) facts.push(`last newline ${is.endsWith("\n") ? "added" : "removed"}`);
  return facts;
}

function tooLarge(file: ChangedFile): string {
  return `Too large to show here (${sizes(file)}). To print it: gatehouse diff ${file.path}`;
}

function sizes({ before, after }: ChangedFile): string {
  const format = (bytes: number): string =>
    bytes < 1024
      ? `${bytes} bytes`
      : bytes < 1 << 20
      ? `${Math.round(bytes / 1024)} KiB`
      : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
  return [before, after].flatMap((version) => version ? [format(version.size)] : []).join(" → ");
}

/** The unchanged lines that are shown around a change. */
export const CONTEXT = 3;
/** In a longer change, lines are paired by their position alone. */
const MAX_PAIRED = 200;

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
    if (oldEnd - oldStart === newEnd - newStart || Math.max(oldEnd - oldStart, newEnd - newStart) > MAX_PAIRED) {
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

/** Parts of a line, as indexes into its text. */
type Ranges = [start: number, end: number][];

const WORD = /[\p{L}\p{M}\p{N}_]+|\s+|[^]/gu;
const LONGEST_COMPARED = 400;
const MAX_EDITS = 40;
/** Lines that have less in common than this are different lines, and not two versions of one. */
const MIN_SHARED = 0.45;
/** How many lines further on a line's other version is looked for. */
const REACH = 8;

/** The words that differ between two versions of a line; null if they have too little in common for that to help. */
function changedWords(before: string, after: string): { removed: Ranges; added: Ranges } | null {
  if (Math.max(before.length, after.length) > LONGEST_COMPARED) return null;
  const parts = diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MAX_EDITS });
  if (!parts) return null;
  const found: { removed: Ranges; added: Ranges } = { removed: [], added: [] };
  let [oldAt, newAt, shared] = [0, 0, 0];
  for (const { value, added, removed } of parts) {
    const text = value.join("");
    if (removed) extend(found.removed, before, oldAt, oldAt + text.length);
    else if (added) extend(found.added, after, newAt, newAt + text.length);
    else shared += nonSpaceLength(text);
    if (!added) oldAt += text.length;
    if (!removed) newAt += text.length;
  }
  return 2 * shared >= MIN_SHARED * (nonSpaceLength(before) + nonSpaceLength(after)) ? found : null;
}

/** Pairs removed lines with the added lines that are versions of them, in order, as indexes into the two lists. */
function pairLines(removed: readonly string[], added: readonly string[]): [old: number, now: number][] {
  const [oldWords, newWords] = [removed, added].map((lines) =>
    lines.map((line) => new Set(line.slice(0, LONGEST_COMPARED).match(/[\p{L}\p{N}_]+/gu)))
  );
  const pairs: [number, number][] = [];
  let next = 0;
  oldWords.forEach((words, old) => {
    const scores = newWords.slice(next, next + REACH).map((other) => similarity(words, other));
    const best = Math.max(...scores);
    const now = next + scores.indexOf(best);
    if (best < MIN_SHARED || oldWords.slice(old + 1, old + REACH).some((it) => similarity(it, newWords[now]) > best)) {
      return;
    }
    pairs.push([old, now]);
    next = now + 1;
  });
  return pairs;
}

/** Changed words that only spaces keep apart are marked as one. */
function extend(ranges: Ranges, text: string, start: number, end: number): void {
  const last = ranges.at(-1);
  if (last && text.slice(last[1], start).trim() === "") last[1] = end;
  else ranges.push([start, end]);
}

function nonSpaceLength(text: string): number {
  return text.replace(/\s/g, "").length;
}

function similarity(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return 2 * [...one].filter((word) => other.has(word)).length / (one.size + other.size || 1);
}
