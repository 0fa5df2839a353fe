import { describeSurvivor } from "../../evidence/evidence.ts";
import type { Survivor } from "../../evidence/report.ts";
import { isRunDocument } from "../../git/changes.ts";
import type { ChangedFile } from "../../git/comparison.ts";
import type { Bookmark } from "../../store/bookmarks.ts";
import {
  formatOutcome,
  formatRange,
  type LineRange,
  pending,
  type PlacedComment,
  type Target,
} from "../../store/comment.ts";
import type { LineChange } from "../../text/line_changes.ts";
import type { Style } from "../lines/line.ts";
import type { FileDocument } from "../reader/document.ts";
import type { Reader } from "../reader/reader.ts";
import type { TextBlock, Viewport } from "../widgets/blocks.ts";
import type { Binding } from "../widgets/page.ts";
import { type TextBox, textBox } from "../widgets/text_box.ts";
import type { FileView } from "./file_view.ts";

/** The changes between two trees. */
export interface Diff {
  readonly is: "diff";
  readonly files: readonly FileView[];
  /** One entry for each of `files`. */
  readonly tree: readonly FileTreeEntry[];
  /** The files beyond the most that are listed. */
  readonly unlisted: number;
  /** It shows what changed after the last Modify. */
  readonly since: boolean;
  /** It ends at a commit and not at the worktree, so it has no notes and can only be read. */
  readonly foreign?: boolean;
}

/** An artifact, as it reads. */
export interface ArtifactView {
  readonly is: "artifact";
  readonly path: string;
  readonly text: string;
  readonly document: FileDocument;
}

/** A comment that is being typed. */
export interface CommentDraft {
  readonly target: Target;
  readonly box: TextBox;
  /** The comment that it will replace. */
  readonly id: number | null;
  /** The file's text when the comment was begun, if that is known. */
  readonly seen?: string;
}

/** What the person may do to the work just now. */
export interface AllowedActions {
  comment: boolean;
  edit: boolean;
  drop: boolean;
  undo: boolean;
}

/** A diff or an artifact under review: a reader with a cursor, and notes between its lines. */
export interface ReviewModel {
  readonly subject: Diff | ArtifactView;
  readonly notes: readonly Note[];
  /** The room that it fills. */
  readonly area: Viewport;
  /** Whether a diff is side by side; null leaves that to the room. */
  readonly split: boolean | null;
  /** `rebuild` derives these from the fields above. The reader's blocks are `rows`. */
  readonly rows: readonly ReviewRow[];
  readonly reader: Reader;
  readonly writing: CommentDraft | null;
  /** A comment that was begun and cancelled. Its text comes back at the same place. */
  readonly cancelled: CommentDraft | null;
  readonly may: AllowedActions;
}

/** Some of a file's changes, or with null all of them, to be taken back. */
export interface Drop {
  file: ChangedFile;
  changes: readonly LineChange[] | null;
}

/** What a key in a review asks the page to do. */
export type ReviewEffect =
  | { type: "save-comment"; writing: CommentDraft }
  | { type: "delete-comment"; id: number }
  | { type: "edit-comment" }
  | { type: "mark-read"; path: string; version: string | null }
  | { type: "drop"; drop: Drop }
  | { type: "undo" }
  | { type: "edit-file"; path: string; line: number };

/** A review after a key, what is then to be done, and what the person is told. */
export interface ReviewUpdate {
  review: ReviewModel;
  effect?: ReviewEffect;
  message?: string;
}

/** A binding of a review. */
export type ReviewBinding = Binding<ReviewModel, ReviewUpdate>;

/** What the cursor is on. Lines are counted from 1. */
export type RowContent =
  /** A file's heading, or something that is said about the file. */
  | { is: "file" }
  /** A file that has not been read yet. */
  | { is: "loading" }
  /** A line of a diff, with its number in the old file, the new one or both, and the change that it is part of. */
  | { is: "code"; old: number | null; now: number | null; change: LineChange | null }
  /** Unchanged lines that are not shown. */
  | { is: "gap"; hidden: LineRange }
  /** A paragraph or a line of an artifact. */
  | { is: "text"; lines: LineRange; question: boolean }
  | { is: "note"; note: Note };

/** A block of a review, and the place in the work that it shows. */
export interface ReviewRow extends TextBlock {
  /** Null above the first file. */
  readonly path: string | null;
  /** The line of the new file at which it stands; 0 above the first. */
  readonly line: number;
  readonly spot: RowContent;
}

/** A block that belongs to a file as a whole. */
export function fileRow(path: string | null, block: TextBlock): ReviewRow {
  return { ...block, path, line: 0, spot: { is: "file" } };
}

/** The row under the cursor. */
export function currentRow({ rows, reader }: ReviewModel): ReviewRow {
  return rows[reader.cursor ?? 0];
}

/** The file of a diff that the cursor is in. */
export function currentFile(review: ReviewModel): FileView | undefined {
  const { path } = currentRow(review);
  return review.subject.is === "diff" ? review.subject.files.find(({ file }) => file.path === path) : undefined;
}

/** Something that is shown at its place in the work: a comment, a flag or a reviewer's finding. */
export interface Note {
  /** The same for as long as the note exists. */
  key: string;
  path: string | null;
  range: LineRange | null;
  title: string;
  text: string;
  style: Style;
  /** Its line holds a secret, which a comment that is made from it must not quote. */
  secret?: boolean;
  /** Null for a flag or a finding. */
  comment: PlacedComment | null;
}

/** What Gatehouse and its agents have to say about places in the work. */
interface Remarks {
  flags: readonly { kind: string; path: string; line?: number; message: string }[];
  survivors?: readonly Survivor[];
  findings: readonly { step: string; path: string; line: number | null; severity: string; message: string }[];
}

/**
 * The notes to show at `checkpoint`: the pending comments, those that its last Modify sent, and every flag and finding
 * that has not been made into a pending comment.
 */
export function notesOf(remarks: Remarks, comments: readonly PlacedComment[], checkpoint: number | null): Note[] {
  const adopted = new Set(pending(comments).map(({ origin }) => origin));
  const raised = [
    ...remarks.flags.map(({ kind, path, line, message }) => ({
      ...raisedNote(kind === "concern" ? "! Concern" : `! Flag · ${kind}`, path, line, message, "warning"),
      secret: kind === "secret",
    })),
    ...(remarks.survivors ?? []).map((it) =>
      raisedNote("No test holds this line", it.path, it.line, describeSurvivor(it), "accent")
    ),
    ...remarks.findings.map(({ step, path, line, severity, message }) =>
      raisedNote(`! ${step} · ${severity}`, path, line, message, severity === "high" ? "bad" : "warning")
    ),
  ];
  return [
    ...raised.filter(({ key }) => !adopted.has(key)),
    ...[...lastSent(comments, checkpoint), ...pending(comments)].map(commentNote),
  ];
}

/** The comments that the last Modify sent, if that was at `checkpoint`. */
function lastSent(comments: readonly PlacedComment[], checkpoint: number | null): PlacedComment[] {
  const latest = comments.map(({ sent }) => sent?.at ?? "").sort().at(-1);
  return comments.filter(({ sent }) => sent?.at === latest && sent?.checkpoint === checkpoint);
}

/** The key of a comment's note. */
export function commentKey(id: number): string {
  return `comment ${id}`;
}

function raisedNote(title: string, path: string, line: number | null | undefined, text: string, style: Style): Note {
  const range = path && line ? { first: line, last: line } : null;
  return { key: [title, path, text].join("\n"), path: path || null, range, title, text, style, comment: null };
}

function commentNote(comment: PlacedComment): Note {
  const { id, path, range, text, sent, change } = comment;
  const note = { key: commentKey(id), path, range, text, comment };
  if (!sent) {
    const outdated = range !== null && (change?.removed.length ?? 0) > 0;
    return { ...note, title: `• Your comment${outdated ? " · its lines have changed" : ""}`, style: "accent" };
  }
  if (path === null) return { ...note, title: "• Sent", style: "accent" };
  return {
    ...note,
    title: `${change ? "✓" : "○"} Sent · ${formatOutcome(comment)}`,
    style: change ? "good" : "warning",
  };
}

/** A file's place in the tree, and the folders that open just before it. */
interface FileTreeEntry {
  name: string;
  depth: number;
  folders: { name: string; depth: number }[];
}

/** Orders paths as the tree lists them: a folder's subfolders before its files, and a run's own documents last. */
export function inTreeOrder<File extends { path: string }>(files: readonly File[]): File[] {
  const keyOf = (path: string): string => {
    const names = path.split("/");
    return Number(isRunDocument(path)) + names.map((name, at) => Number(at === names.length - 1) + name).join("\0");
  };
  const keyed = files.map((file) => ({ file, key: keyOf(file.path) }));
  return keyed.sort((a, b) => a.key < b.key ? -1 : 1).map(({ file }) => file);
}

/** The tree of paths that are in that order. A folder that holds only one other folder shares its row. */
export function fileTree(paths: readonly string[]): FileTreeEntry[] {
  const children = new Map<string, Set<string>>();
  for (const names of paths.map((path) => path.split("/"))) {
    for (let depth = 1; depth < names.length; depth++) {
      const folder = names.slice(0, depth).join("/");
      children.set(folder, (children.get(folder) ?? new Set()).add(names[depth]));
    }
  }
  const listed = new Set<string>();
  return paths.map((path) => {
    const names = path.split("/");
    const folders: FileTreeEntry["folders"] = [];
    let [depth, start] = [0, 0];
    for (let end = 1; end < names.length; end++) {
      const folder = names.slice(0, end).join("/");
      if (end < names.length - 1 && children.get(folder)?.size === 1) continue;
      if (!listed.has(folder)) folders.push({ name: names.slice(start, end).join("/"), depth });
      listed.add(folder);
      [depth, start] = [depth + 1, end];
    }
    return { name: names[names.length - 1], depth, folders };
  });
}

const KEPT_PLACES = 50;

/** The bookmark with the place of the review's cursor, and any comment that is being typed. `tab` names the review. */
export function withPlace(bookmark: Bookmark, tab: string, review: ReviewModel): Bookmark {
  const { path, line } = currentRow(review);
  const { split } = review;
  const writing = review.writing ?? review.cancelled;
  const places = [...bookmark.places.filter((place) => place.tab !== tab), { tab, path: path ?? "", line }];
  const elsewhere = bookmark.draft?.tab === tab ? null : bookmark.draft;
  const draft = writing
    ? { tab, target: writing.target, text: writing.box.text, id: writing.id, open: writing === review.writing }
    : elsewhere;
  return { ...bookmark, places: places.slice(-KEPT_PLACES), split, draft };
}

/** The review with the comment that was begun in it. If its screen was lost meanwhile, its box is open again. */
export function withDraft(review: ReviewModel, { draft }: Bookmark, tab: string): ReviewModel {
  if (draft?.tab !== tab || !review.may.comment) return review;
  const id = review.notes.some(({ comment }) => comment?.id === draft.id && !comment.sent) ? draft.id : null;
  const writing = { target: draft.target, box: textBox(draft.text), id };
  return draft.open ? { ...review, writing } : { ...review, cancelled: writing };
}

/** Of these tabs, the index of the one to open: where the person was last, unless they have not seen the first yet. */
export function tabToOpen({ places }: Bookmark, tabs: readonly string[]): number {
  if (!places.some(({ tab }) => tab === tabs[0])) return 0;
  return tabs.indexOf(places.findLast(({ tab }) => tabs.includes(tab))?.tab ?? tabs[0]);
}

/** What a drop takes back, for a sentence: "the change to src/a.ts:12-15". */
export function describeDrop({ file, changes }: Drop): string {
  if (changes === null) return `the whole change to ${file.path}`;
  const first = Math.min(...changes.map(({ newStart }) => newStart + 1));
  const last = Math.max(first, ...changes.map(({ newEnd }) => newEnd));
  return `the change to ${file.path}:${formatRange({ first, last })}`;
}

/** Merges the drops of each file into one, since applying one would shift the line numbers of the next. */
export function byFile(drops: readonly Drop[]): Drop[] {
  return [...Map.groupBy(drops, ({ file }) => file.path).values()].map((own) => {
    const changes = new Map(
      own.flatMap((drop) => drop.changes ?? []).map((it) => [`${it.oldStart} ${it.newStart}`, it]),
    );
    return { file: own[0].file, changes: own.some((drop) => drop.changes === null) ? null : [...changes.values()] };
  });
}
