import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import type { Run } from "../../engine/run.ts";
import type { Decision } from "../../run/panel.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { pending } from "../../store/review/comment.ts";
import { Comments } from "../../store/review/comments.ts";

/** A run's comments, followed into its worktree. Those of a run that has ended stay at the lines where they were. */
export function commentsOf(status: () => RunStatus): Comments {
  return new Comments(status().run_dir, (path) => {
    if (isFinished(status())) return null;
    const text = readWorkspaceText(status().worktree_path, path);
    return typeof text === "string" ? text : "";
  });
}

/** Gives `record` the decision on a claimed run. A Modify gets the pending comments added, which then count as sent. */
export function withComments(run: Run, decision: Decision, record: (full: Decision) => Promise<void>): Promise<void> {
  const { status } = run;
  if (decision.choice !== "modify" || !status.waiting) return record(decision);
  return commentsOf(() => status).send(
    decision.feedback,
    status.waiting.checkpoint,
    (feedback) => record({ ...decision, feedback }),
  );
}

/** How many comments a Modify would send. */
export function countUnsent(status: RunStatus): number {
  return pending(commentsOf(() => status).list()).length;
}
