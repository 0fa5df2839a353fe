import { EXIT, UsageError } from "../../errors.ts";
import { isFinished } from "../../run/status.ts";
import { formatOutcome, formatPlace, type PlacedComment } from "../../store/review/comment.ts";
import { gap, type Line, span } from "../../ui/lines/line.ts";
import { paint } from "../../ui/lines/paint.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { commentsOf } from "../front/comments.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectedStatus } from "../front/select.ts";

const LISTED_LINES = 10;

/** `gatehouse comments`. */
export async function commentsCommand(options: RunOptions & { json?: boolean; delete?: string }): Promise<number> {
  const status = await selectedStatus(options);
  const comments = commentsOf(() => status);
  if (options.delete !== undefined) {
    refuseInsideRun();
    if (!/^\d+$/.test(options.delete)) {
      throw new UsageError(`--delete takes a comment's number, not "${options.delete}".`);
    }
    comments.delete(Number(options.delete));
    if (!options.json) print([`Comment ${Number(options.delete)} is deleted.`]);
  }
  const all = comments.list();
  // Once the worktree is gone, nothing can be said of what changed.
  const followed = !isFinished(status);
  if (options.json) print([JSON.stringify(all.map((comment) => asJson(comment, followed)), null, 2)]);
  else if (all.length === 0) print(["This run has no comments. Add one with: gatehouse comment PATH:LINE TEXT"]);
  else print(paint(all.flatMap((comment) => [[], ...describe(comment, followed)]).slice(1), detectTheme(options)));
  return EXIT.ok;
}

function asJson({ id, path, range, quote, text, sent, change }: PlacedComment, followed: boolean): object {
  const place = { path, line: range?.first ?? null, end_line: range?.last ?? null };
  const standing = { status: sent ? "sent" : "pending", sent_at: sent?.at ?? null };
  return {
    id,
    ...place,
    quote,
    text,
    ...standing,
    changed: followed && path !== null ? change !== null : null,
    change,
  };
}

function describe(comment: PlacedComment, followed: boolean): Line[] {
  const { id, quote, text, sent, change } = comment;
  const outcome = followed && comment.path !== null ? `, ${formatOutcome(comment)}` : "";
  const standing = sent ? span(`sent${outcome}`, change ? "good" : "warning") : span("pending", "accent");
  const listed = (lines: readonly string[], sign: string, style: "faint" | "good" | "bad"): Line[] => [
    ...lines.slice(0, LISTED_LINES).map((line) => [span(`  ${sign} ${line.slice(0, 200)}`, style)]),
    ...lines.length > LISTED_LINES ? [[span(`  ${sign} … and ${lines.length - LISTED_LINES} more`, "faint")]] : [],
  ];
  return [
    [span(`${id}  ${formatPlace(comment)}`, "strong"), gap(2), standing],
    ...listed(quote, ">", "faint"),
    ...text.split("\n").map((row) => [gap(2), span(row)]),
    ...sent && change ? [...listed(change.removed, "-", "bad"), ...listed(change.added, "+", "good")] : [],
  ];
}
