import { existsSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { diffRange } from "../engine/diff.ts";
import { followRenames, routeFeedback, withAuthors } from "../engine/lifecycle/feedback.ts";
import type { Run } from "../engine/run.ts";
import { EXIT, UsageError } from "../errors.ts";
import { changesBetween } from "../git/changes.ts";
import type { Decision } from "../run/panel.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import {
  formatOutcome,
  formatPlace,
  type LineRange,
  pending,
  type PlacedComment,
  type Target,
  wholeFile,
} from "../store/comment.ts";
import { bareLines, Comments } from "../store/comments.ts";
import { count } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";
import { gap, type Line, span } from "../ui/lines/line.ts";
import { detectTheme, paint } from "../ui/lines/paint.ts";
import { importComments } from "./import_comments.ts";
import { print, refuseInsideRun, type RunOptions } from "./output.ts";
import { selectedStatus } from "./select.ts";

const LISTED_LINES = 10;

const PLACE = /^([^]+):(\d+)(?:-(\d+))?$/;

/** `gatehouse comment PATH[:LINE[-LINE]] TEXT`. */
export async function commentCommand([place, ...words]: string[], options: RunOptions): Promise<number> {
  refuseInsideRun();
  const status = await selectedStatus(options);
  if (isFinished(status)) throw new UsageError(`Run ${status.run_id} has ended: it was ${status.status}.`);
  if (!PLACE.test(place) && words.length > 1 && /^\d+(-\d+)?$/.test(words[0])) {
    throw new UsageError(
      `For a line, write ${place}:${words[0]}. For a text that starts with a number, put it in quotes.`,
    );
  }
  const target = await targetOf(place, status);
  const comments = commentsOf(() => status);
  const id = comments.add(target, words.join(" ").trim());
  const unsent = pending(comments.list()).length;
  print([
    sanitize(
      `Comment ${id} is on ${formatPlace(target)}. To send ${unsent === 1 ? "it" : `all ${unsent}`}: gatehouse modify`,
    ),
  ]);
  return EXIT.ok;
}

async function targetOf(place: string, status: RunStatus): Promise<Target> {
  const [, named = place, first, last = first] = PLACE.exec(place) ?? [];
  const path = pathInRun(named, status);
  const text = readWorkspaceText(status.worktree_path, path);
  if (typeof text !== "string") {
    // A file that was deleted, or is not text, has no lines, but can be commented on as a whole.
    const { from, to } = await diffRange(status, "run");
    const isChanged = (await changesBetween(status.repository, from, to)).some((change) => change.path === path);
    if (isChanged && first === undefined) return wholeFile(path);
    const hint = isChanged
      ? `To comment on the whole file, give only ${path}.`
      : "Give PATH, PATH:LINE or PATH:LINE-LINE.";
    throw new UsageError(`${path} in the run's worktree: ${text.message}. ${hint}`);
  }
  if (first === undefined) return wholeFile(path);
  const lines = bareLines(text);
  const range: LineRange = { first: Number(first), last: Number(last) };
  if (range.first < 1) throw new UsageError(`${place}: lines are counted from 1.`);
  if (range.last < range.first) throw new UsageError(`${place}: the range ends before it starts.`);
  if (range.last > lines.length) throw new UsageError(`${place}: ${path} has only ${count(lines.length, "line")}.`);
  return { ...wholeFile(path), range, quote: lines.slice(range.first - 1, range.last) };
}

/** A path as the diff names it. It may also be given from a folder of the worktree or of the person's checkout. */
function pathInRun(named: string, { worktree_path, repository }: RunStatus): string {
  const fromHere = [worktree_path, repository.root].map((root) => relative(root, named));
  const candidates = [...fromHere, posix.normalize(named)].filter((it) => !/^(\.\.|\.git|)(\/|$)/.test(it));
  const path = candidates.find((it) => existsSync(join(worktree_path, it))) ?? candidates.at(-1);
  if (path === undefined) {
    throw new UsageError(`${named} is not one of the run's files. Give its path as the diff shows it.`);
  }
  return path;
}

/** `gatehouse comments`. */
export async function commentsCommand(
  options: RunOptions & { json?: boolean; delete?: string; import?: string },
): Promise<number> {
  const status = await selectedStatus(options);
  const comments = commentsOf(() => status);
  if (options.import !== undefined) {
    refuseInsideRun();
    const said = await importComments(options.import, status, comments);
    if (!options.json) print([said]);
  }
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
  const delivery = { status: sent ? "sent" : "pending", sent_at: sent?.at ?? null };
  const changed = followed && path !== null ? change !== null : null;
  return { id, ...place, quote, text, ...delivery, changed, change };
}

function describe(comment: PlacedComment, followed: boolean): Line[] {
  const { id, quote, text, sent, change } = comment;
  const outcome = followed && comment.path !== null ? `, ${formatOutcome(comment)}` : "";
  const label = sent ? span(`sent${outcome}`, change ? "good" : "warning") : span("pending", "accent");
  const listed = (lines: readonly string[], sign: string, style: "faint" | "good" | "bad"): Line[] => [
    ...lines.slice(0, LISTED_LINES).map((line) => [span(`  ${sign} ${line.slice(0, 200)}`, style)]),
    ...lines.length > LISTED_LINES ? [[span(`  ${sign} … and ${lines.length - LISTED_LINES} more`, "faint")]] : [],
  ];
  return [
    [span(`${id}  ${formatPlace(comment)}`, "strong"), gap(2), label],
    ...listed(quote, ">", "faint"),
    ...text.split("\n").map((row) => [gap(2), span(row)]),
    ...sent && change ? [...listed(change.removed, "-", "bad"), ...listed(change.added, "+", "good")] : [],
  ];
}

/** A run's comments, followed into its worktree. Those of a run that has ended stay at the lines where they were. */
export function commentsOf(status: () => RunStatus): Comments {
  return new Comments(status().run_dir, (path) => {
    if (isFinished(status())) return null;
    const text = readWorkspaceText(status().worktree_path, path);
    return typeof text === "string" ? text : "";
  });
}

/** Passes the decision to `record`. A Modify has the pending comments added to its feedback, and they count as sent. */
export async function withComments(
  run: Run,
  decision: Decision,
  record: (full: Decision) => Promise<void>,
): Promise<void> {
  const { status } = run;
  if (decision.choice !== "modify" || !status.waiting) return await record(decision);
  await followRenames(run);
  return await commentsOf(() => status).send(
    decision.feedback,
    status.waiting.checkpoint,
    async (feedback, comments) => {
      const parts = routeFeedback(run, decision.feedback, await withAuthors(run, comments), decision.step);
      await record({ ...decision, feedback, parts });
    },
  );
}

/** How many comments a Modify would send. */
export function countUnsent(status: RunStatus): number {
  return pending(commentsOf(() => status).list()).length;
}
