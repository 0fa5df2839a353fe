import type { ChangedFile } from "../../git/comparison.ts";
import type { Target } from "../../store/review/comment.ts";
import type { LineChange } from "../../text/line_changes.ts";
import type { FileDocument } from "../reader/document.ts";
import type { Reader } from "../reader/reader.ts";
import type { Binding } from "../widgets/bindings.ts";
import type { Viewport } from "../widgets/blocks.ts";
import type { TextBox } from "../widgets/text_box.ts";
import type { Branch } from "./file_tree.ts";
import type { FileView } from "./file_view.ts";
import type { Note } from "./notes.ts";
import type { Row } from "./row.ts";

/** The changes between two trees. */
export interface Diff {
  readonly is: "diff";
  readonly files: readonly FileView[];
  /** One entry for each of `files`. */
  readonly tree: readonly Branch[];
  /** The files beyond the most that are listed. */
  readonly unlisted: number;
  /** It shows what changed after the last Modify. */
  readonly since: boolean;
  /** It ends at a commit and not at the worktree, so it has no notes and can only be read. */
  readonly foreign?: boolean;
}

/** An artifact, as it reads. */
export interface Artifact {
  readonly is: "artifact";
  readonly path: string;
  readonly text: string;
  readonly document: FileDocument;
}

/** A comment that is being typed. */
export interface Writing {
  readonly target: Target;
  readonly box: TextBox;
  /** The comment that it will replace. */
  readonly id: number | null;
  /** The file's text when the comment was begun, if that is known. */
  readonly seen?: string;
}

/** What the person may do to the work just now. */
export interface Powers {
  comment: boolean;
  edit: boolean;
  drop: boolean;
  undo: boolean;
}

/** A diff or an artifact under review: a reader with a cursor, and notes between its lines. */
export interface Review {
  readonly subject: Diff | Artifact;
  readonly notes: readonly Note[];
  /** The room that it fills. */
  readonly area: Viewport;
  /** Whether a diff is side by side; null leaves that to the room. */
  readonly split: boolean | null;
  /** What `arranged` makes of all that. The reader's blocks are `rows`. */
  readonly rows: readonly Row[];
  readonly reader: Reader;
  readonly writing: Writing | null;
  /** A comment that was begun and cancelled. Its text comes back at the same place. */
  readonly shelved: Writing | null;
  readonly may: Powers;
}

/** Some of a file's changes, or with null all of them, to be taken back. */
export interface Drop {
  file: ChangedFile;
  changes: readonly LineChange[] | null;
}

/** What a review asks of the world. */
export type ReviewEffect =
  | { type: "save-comment"; writing: Writing }
  | { type: "delete-comment"; id: number }
  | { type: "edit-comment" }
  | { type: "mark-read"; path: string; version: string | null }
  | { type: "drop"; drop: Drop }
  | { type: "undo" }
  | { type: "edit-file"; path: string; line: number };

/** A review after a key, what is then to be done, and what the person is told. */
export interface ReviewUpdate {
  review: Review;
  effect?: ReviewEffect;
  told?: string;
}

/** A binding of a review. */
export type ReviewBinding = Binding<Review, ReviewUpdate>;

/** The row under the cursor. */
export function currentRow({ rows, reader }: Review): Row {
  return rows[reader.cursor ?? 0];
}

/** The file of a diff that the cursor is in. */
export function currentFile(review: Review): FileView | undefined {
  const { path } = currentRow(review);
  return review.subject.is === "diff" ? review.subject.files.find(({ file }) => file.path === path) : undefined;
}
