import { join } from "node:path";
import { matches } from "../../contracts/glob.ts";
import { renamesBetween } from "../../git/changes.ts";
import { commitsBehind, textEntry, treeWith } from "../../git/commits.ts";
import { feedbackTakers, modifyTargets } from "../../run/invalidate.ts";
import { tasksIn } from "../../run/tasks.ts";
import { currentPhase, leavesOf, type StepNode } from "../../run/tree.ts";
import { sealedSuites } from "../../steps/kinds.ts";
import type { PlacedComment } from "../../store/comment.ts";
import { Comments, modifyRequest } from "../../store/comments.ts";
import { statOf } from "../../system/files.ts";
import { listSome } from "../../text/format.ts";
import { scrubber, tidy } from "../../verify/scrub.ts";
import { sourcesOf } from "../../verify/suite.ts";
import type { Run } from "../run.ts";
import { currentTree } from "../workspace/worktree.ts";

/**
 * What each step is told of a Modify, by its id. A comment on a step's artifact goes to that step, and all else to the
 * steps that a Modify usually reaches. A step that is `named` gets everything.
 */
export function routeFeedback(
  run: Run,
  feedback: string,
  comments: readonly PlacedComment[],
  named: string | undefined,
): Record<string, string> {
  const { plan, state } = run;
  const usual = modifyTargets(plan, state, currentPhase(plan, state), named).map(({ id }) => id);
  const takers = feedbackTakers(plan, state);
  const declares = (node: StepNode, path: string): boolean =>
    node.step.role === "author" &&
    leavesOf(state, node).some((leaf) => run.stepOf(leaf).contract.artifacts.some((it) => matches(it.path, path)));
  const recipients = ({ path }: PlacedComment): string[] => {
    const owner = named === undefined && path !== null && takers.findLast((node) => declares(node, path));
    return owner ? [owner.id] : usual;
  };
  return Object.fromEntries(takers.flatMap(({ id }) => {
    const text = modifyRequest(
      usual.includes(id) ? feedback : "",
      comments.filter((it) => recipients(it).includes(id)),
    );
    return text.trim() === "" ? [] : [[id, text]];
  }));
}

/** Moves the comments on files that have been renamed in the worktree since it was last shown. */
export async function followRenames(run: Run): Promise<void> {
  const { state: { repository, status, last_seen_tree }, worktree } = run;
  const comments = new Comments(run.dir, () => null);
  const gone = [...comments.files()].filter(([path]) => !statOf(join(worktree.dir, path))?.isFile());
  if (gone.length === 0 || !worktree.exists()) return;
  const seen = status.is === "waiting" ? status.waiting.tree : last_seen_tree ?? repository.base;
  // A file may have been commented on while the agent worked, and be in no tree. Of a binary one there is no copy.
  const copies = gone.filter(([, text]) => text !== "").map(([path, text]) => textEntry(repository, path, text));
  const before = await treeWith(repository, seen, await Promise.all(copies));
  comments.rename(await renamesBetween(repository, before, await currentTree(run)));
}

/** Feedback as the brief may have it. What is said to a step that works apart may quote the sealed tests. */
export function fitForBrief(run: Run, feedback: string, targets: StepNode[]): string {
  if (!targets.some(({ step }) => step.role === "aside")) return feedback;
  const scrub = scrubber(sealedSuites(run).flatMap(({ files }) => sourcesOf(files())), Infinity);
  return feedback.split("\n").map((line) => scrub(line) === tidy(line) ? line : scrub(line)).join("\n").trim();
}

/** The comments, each saying which of the plan's tasks wrote its lines. */
export async function withAuthors(run: Run, comments: PlacedComment[]): Promise<PlacedComment[]> {
  const tasks = tasksIn(run.plan, run.state);
  if (tasks.length === 0 || !run.worktree.exists()) return comments;
  const told: PlacedComment[] = [];
  for (const comment of comments) {
    const { path, range, removed, text } = comment;
    const commits = path && !removed ? await commitsBehind(await run.worktree.ordinaryPlace(), path, range) : null;
    const authors = tasks.filter(({ progress }) => progress.is === "done" && commits?.has(progress.to))
      .map(({ number, title }) => `task ${number} (${title})`);
    told.push(authors.length > 0 ? { ...comment, text: `${text}\n\nWritten by ${listSome(authors, 5)}.` } : comment);
  }
  return told;
}
