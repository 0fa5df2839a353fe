import type { LineRange } from "../../store/review/anchor.ts";
import type { LineChange } from "../../text/line_changes.ts";
import type { Block } from "../widgets/blocks.ts";
import type { Note } from "./notes.ts";

/** What the cursor is on. Lines are counted from 1. */
export type Spot =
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
export interface Row extends Block {
  /** Null above the first file. */
  readonly path: string | null;
  /** The line of the new file at which it stands; 0 above the first. */
  readonly line: number;
  readonly spot: Spot;
}

/** A block that belongs to a file as a whole. */
export function fileRow(path: string | null, block: Block): Row {
  return { ...block, path, line: 0, spot: { is: "file" } };
}
