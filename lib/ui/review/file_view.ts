import { GITLINK } from "../../git/changes.ts";
import { type ChangedFile, type FileDiff, LARGEST_COMPARED, type LineCounts } from "../../git/comparison.ts";
import type { LineRange } from "../../store/review/anchor.ts";
import { Content } from "./content.ts";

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

const MOST_LINES = 200_000;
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
    content: counts.added + counts.removed > MOST_LINES ? tooLarge(file) : new Content(file.path, diff),
  };
}

/** Names the file as it is now. A read mark holds for as long as this stays the same. */
export function versionOf({ after }: ChangedFile): string {
  return after ? `${after.mode} ${after.object}` : "deleted";
}

/** The bytes that reading the file takes. */
export function weightOf({ file: { before, after } }: FileView): number {
  return (before?.size ?? 0) + (after?.size ?? 0);
}

/** What has happened to the file, other than to its lines. */
export function describeFile({ file: { before, after }, content }: FileView): string[] {
  const kind = (mode: string): string =>
    ({ "100755": "executable", "120000": "link", [GITLINK]: "submodule" })[mode] ?? "file";
  if (!before || !after) return [after ? `new ${kind(after.mode)}` : "deleted"];
  const told = before.path === after.path ? [] : [`moved from ${before.path}`];
  if (before.mode !== after.mode) told.push(`${kind(before.mode)} → ${kind(after.mode)}`);
  if (!(content instanceof Content) || content.diff.before === "" || content.diff.after === "") return told;
  const [was, is] = [content.diff.before, content.diff.after];
  const ending = (text: string): string => text.includes("\r\n") ? "CRLF" : "LF";
  if (ending(was) !== ending(is)) told.push(`line endings ${ending(was)} → ${ending(is)}`);
  if (was.endsWith("\n") !== is.endsWith("\n")) told.push(`last newline ${is.endsWith("\n") ? "added" : "removed"}`);
  return told;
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
