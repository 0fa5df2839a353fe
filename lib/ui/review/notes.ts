import type { LineRange } from "../../store/review/anchor.ts";
import { formatOutcome, pending, type PlacedComment } from "../../store/review/comment.ts";
import type { Style } from "../lines/line.ts";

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
export interface Remarks {
  flags: readonly { kind: string; path: string; line?: number; message: string }[];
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
export function lastSent(comments: readonly PlacedComment[], checkpoint: number | null): PlacedComment[] {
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
