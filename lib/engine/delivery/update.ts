import { existsSync } from "node:fs";
import { UsageError } from "../../errors.ts";
import { isRunDocument } from "../../git/changes.ts";
import { makeCommit, setRef } from "../../git/commits.ts";
import { conflictsOf, type MarkedMerge, mergeWithMarkers } from "../../git/merging.ts";
import { isAncestor, startOf, targetBase, tipOfTarget } from "../../git/repository.ts";
import { describeMergeability, type Mergeability } from "../../run/delivery.ts";
import { feedbackTakers } from "../../run/invalidate.ts";
import { nodeState } from "../../run/state.ts";
import type { RunStatus } from "../../run/status.ts";
import { leavesOf, standsBy, type StepNode } from "../../run/tree.ts";
import { traitsOf } from "../../steps/kinds.ts";
import { resolvePrompt } from "../../steps/prompts.ts";
import { branchOf } from "../../store/folders.ts";
import { listSome } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { requireAgents } from "../agents.ts";
import type { Run } from "../run.ts";
import { requireCheckout } from "../workspace/checkouts.ts";
import { markersLeft } from "../workspace/conflicts.ts";
import { persistHeld } from "../workspace/refs.ts";
import { withScratch } from "../workspace/temporary.ts";
import { acceptEdits, adoptCommits } from "../workspace/worktree.ts";
import { targetTip } from "./deliver.ts";
import { refuseSecondDelivery } from "./options.ts";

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
  const base = await targetBase(repository, run.state.head);
  // Merging a branch that is behind the run's start would take the commits between them out of the run.
  if (theirs === base || (base === startOf(repository) && await isAncestor(repository, theirs, base))) return false;
  const [marker] = await markersLeft(run, run.worktree);
  if (marker) throw new UsageError(`${marker.path} still has a conflict from the last update. Resolve that first.`);
  await acceptEdits(run);

  const ours = run.state.head;
  const labels = { ours: "this run", theirs: branch };
  const merge = await withScratch(run, ours, (scratch) => mergeWithMarkers(scratch, { base, ours, theirs }, labels));
  const { tree, conflicts, report } = merge;
  const step = conflicts.length > 0 ? resolvingStep(run, merge) : null;
  const isDone = ({ id }: StepNode): boolean => nodeState(run.state, id).progress.is === "done";
  const resolver = step && leavesOf(run.state, step).findLast((node) => isDone(node) || standsBy(run.state, node))?.id;
  if (step) requireAgents(run);
  await persistHeld(run, {
    type: "updated",
    head: await makeCommit(repository, tree, [ours, theirs], `Merge ${branch}`),
    update: { ours, theirs, tree, conflicts, resolver: resolver ?? null },
    resolution: step && { step, text: run.clean(resolvePrompt({ branch, base, theirs, conflicts, report })) },
  });
  // The person's edits are in the merge, so the reset that follows must not take them for abandoned work.
  await setRef(repository, `refs/heads/${branchOf(run.dir)}`, ours);
  const rest = step
    ? `. Step ${step.id} resolves the conflicts in ${listSome(conflicts, LISTED)}`
    : " without a conflict";
  run.log("info", `Merged ${branch} into the run${rest}.`);
  return true;
}

/** The last step that builds the code, else the last in which an agent wrote the run's files. */
function resolvingStep(run: Run, { conflicts }: MarkedMerge): StepNode {
  const authors = feedbackTakers(run.plan, run.state).filter(({ step }) => step.role === "author");
  const step = authors.findLast((node) => traitsOf(run.stepOf(node)).buildsCode) ?? authors.at(-1);
  if (step) return step;
  const { branch } = run.state.repository;
  throw new UsageError(
    `The work conflicts with ${branch} in ${
      listSome(conflicts, LISTED)
    }, and no agent has worked in this run. Resolve ` +
      `it in the run's worktree (git -C ${run.worktree.dir} merge ${branch}), and commit there.`,
  );
}

/** How a run's accepted work would merge into its branch as that is now. It takes no lock, and moves no ref. */
export async function mergeabilityOf(
  { repository, head }: Pick<RunStatus, "repository" | "head">,
): Promise<Mergeability> {
  const tip = existsSync(repository.git_dir) ? await tipOfTarget(repository) : null;
  if (tip === null) return { is: "gone", tip, conflicts: [] };
  const base = tip === startOf(repository) ? tip : await targetBase(repository, head);
  if (tip === base) return { is: "current", tip, conflicts: [] };
  const paths = await conflictsOf(repository, { base, ours: head, theirs: tip });
  if (paths === null) return { is: "moved", tip, conflicts: [] };
  const conflicts = paths.filter((path) => !isRunDocument(path));
  return { is: conflicts.length > 0 ? "conflicts" : "clean", tip, conflicts };
}

/** The status of a run that waits at Delivery with its outlook added, and on the panel if it is news. Any other as it is. */
export async function withMergeability(status: RunStatus): Promise<RunStatus> {
  const { waiting, delivery, repository } = status;
  if (!waiting?.delivery) return status;
  const outlook = await mergeabilityOf(status);
  const news = describeMergeability(outlook, repository.branch);
  const isKnown = news === null || delivery.obstacle?.startsWith(news) ||
    (outlook.tip !== null && outlook.tip === delivery.checked_on);
  const notes = [...isKnown ? [] : [sanitize(news)], ...waiting.panel.notes];
  return { ...status, delivery: { ...delivery, outlook }, waiting: { ...waiting, panel: { ...waiting.panel, notes } } };
}
