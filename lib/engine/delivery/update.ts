import { UsageError } from "../../errors.ts";
import { makeCommit, setRef } from "../../git/commits.ts";
import { type MarkedMerge, mergeWithMarkers } from "../../git/merging.ts";
import { isAncestor, workBase } from "../../git/repository.ts";
import { feedbackTakers } from "../../run/feedback.ts";
import { nodeState } from "../../run/state.ts";
import { leavesOf, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { resolvePrompt } from "../../steps/shared/resolve_prompt.ts";
import { branchOf } from "../../store/folders.ts";
import { listSome } from "../../text/format.ts";
import { requireCheckout } from "../checkouts.ts";
import { markersLeft } from "../markers.ts";
import type { Run } from "../run.ts";
import { needsSetUp } from "../setup.ts";
import { acceptEdits, adoptCommits } from "../worktree.ts";
import { targetTip } from "./merge.ts";
import { refuseSecondDelivery } from "./order.ts";
import { withScratch } from "./staging.ts";

const LISTED = 8;

/**
 * Merges the target branch into a waiting run, which is then `running`: an agent resolves any conflicts, and the result
 * is measured and presented. False if the run already has all of the branch; then it goes on waiting.
 */
export async function update(run: Run): Promise<boolean> {
  const { repository, status, run_id } = run.state;
  const { branch } = repository;
  if (status.is !== "waiting") {
    throw new UsageError(`Run ${run_id} is not waiting at a checkpoint: its status is ${status.is}.`);
  }
  requireCheckout(run, run.worktree);
  await refuseSecondDelivery(run, UsageError);
  const theirs = await targetTip(run, UsageError);
  await adoptCommits(run);
  const base = await workBase(repository, run.state.head);
  // Merging a branch that is behind the run's start would take the commits between them out of the run.
  if (await isAncestor(repository, theirs, base)) return false;
  const [marker] = await markersLeft(run, run.worktree);
  if (marker) throw new UsageError(`${marker.path} still has a conflict from the last update. Resolve that first.`);
  await acceptEdits(run);

  const ours = run.state.head;
  const labels = { ours: "this run", theirs: branch };
  const merge = await withScratch(run, ours, (scratch) => mergeWithMarkers(scratch, { base, ours, theirs }, labels));
  const { tree, conflicts, report } = merge;
  const step = conflicts.length > 0 ? resolvingStep(run, merge) : null;
  const isDone = ({ id }: StepNode): boolean => nodeState(run.state, id).progress.is === "done";
  const resolver = step && leavesOf(run.state, step).findLast(isDone)?.id;
  run.record({
    type: "updated",
    head: await makeCommit(repository, tree, [ours, theirs], `Merge ${branch}`),
    update: { ours, theirs, tree, conflicts, resolver: resolver ?? null },
    resolution: step && { step, text: run.clean(resolvePrompt({ branch, base, theirs, conflicts, report })) },
    setUp: needsSetUp(run),
  });
  // The person's edits are in the merge, so the reset that follows must not take them for abandoned work.
  await setRef(repository, `refs/heads/${branchOf(run.dir)}`, ours);
  const rest = step
    ? `. Step ${step.id} resolves the conflicts in ${listSome(conflicts, LISTED)}`
    : " without a conflict";
  run.notice("info", `Merged ${branch} into the run${rest}.`);
  return true;
}

/** What the next panel says of the last update. */
export function updateNote({ state: { update, repository } }: Run): string | null {
  if (!update) return null;
  const merged = `${repository.branch} was merged into the run at ${update.theirs.slice(0, 10)}`;
  return update.conflicts.length === 0
    ? `${merged}, without a conflict.`
    : `${merged}, with conflicts in ${
      listSome(update.conflicts, LISTED)
    }. Read their resolution with: gatehouse diff --since`;
}

/** The last step that builds the code, else the last in which an agent wrote the run's files. */
function resolvingStep(run: Run, { conflicts }: MarkedMerge): StepNode {
  const authors = feedbackTakers(run.plan, run.state).filter(({ step }) => step.role === "author");
  const step = authors.findLast((node) => kindOf(run.stepOf(node)).buildsCode) ?? authors.at(-1);
  if (step) return step;
  const { branch } = run.state.repository;
  throw new UsageError(
    `The work conflicts with ${branch} in ${
      listSome(conflicts, LISTED)
    }, and no agent has worked in this run. Resolve ` +
      `it in the run's worktree (git -C ${run.worktree.dir} merge ${branch}), and commit there.`,
  );
}
