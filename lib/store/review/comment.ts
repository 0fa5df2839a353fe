import type { LineRange } from "./anchor.ts";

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
export function formatOutcome({ path, range, change, fileChanged }: PlacedComment): string {
  if (path === null) return "sent";
  if (change) return range ? "changed here" : "the file changed";
  return fileChanged ? "nothing changed here, but elsewhere in the file" : "nothing changed here";
}
