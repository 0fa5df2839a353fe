import { keepUnderRef } from "../../git/commits.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { roundOf } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { branchOf, keptRefs } from "../../store/folders.ts";
import { enlist } from "../../store/queue.ts";
import { begunIn } from "../artifacts.ts";
import { ownerOf, requireCheckout } from "../checkouts.ts";
import { isProposalStale } from "../delivery/order.ts";
import type { Run } from "../run.ts";
import { acceptEdits, adoptCommits, currentTree, giveUpWorktree } from "../worktree.ts";

/**
 * Makes a run that failed or was interrupted `running` again, or `queued` if it came from the queue. A waiting run stays as it is unless its files have
 * changed. With `restore`, a deleted worktree is checked out again.
 */
export async function resume(run: Run, { restore = false }: { restore?: boolean } = {}): Promise<void> {
  const { state: { status, prepared, reset, delivery, nodes }, worktree } = run;
  const inUse = (prepared || Object.keys(nodes).length > 0) && reset === null && delivery.is !== "landed";
  const present = worktree.exists();
  if (inUse && !present && prepared) {
    if (!restore) requireCheckout(run, worktree);
    await prepareRestore(run);
  } else if (inUse && present) {
    // After a crash, commits on the branch may be an agent's.
    await (status.is === "interrupted" ? worktree.settle() : adoptCommits(run));
    if (status.is === "waiting" && status.waiting.tree === await currentTree(run) && !isProposalStale(run)) return;
    if (status.is !== "waiting" && delivery.is !== "committed" && isBetweenSteps(run)) await acceptEdits(run);
  }
  // An approval that is not yet carried out holds only for the files that were shown.
  if (delivery.is === "approved" && (!present || run.state.unvalidated_since !== null)) {
    run.note({ type: "delivery", delivery: { is: "unapproved", obstacle: null } });
  }
  if (status.is === "failed" && !prepared && Object.keys(nodes).length === 0) await catchUp(run);
  run.record({ type: "resumed" });
  if (run.state.status.is === "queued") enlist(run.dir);
}

/** Whether no step has work in hand in the worktree, so that whatever differs there is the person's. */
function isBetweenSteps(run: Run): boolean {
  const isAtWork = begunIn(run, run.plan.phases).some((node) => {
    const own = nodeState(run.state, node.id);
    return ownerOf(run, node) === null && (own.progress.is === "running" || roundOf(own) !== null);
  });
  return !isAtWork;
}

/** Only accepted work is checked out again. Other commits on the run's branch are kept under a ref. */
async function prepareRestore(run: Run): Promise<void> {
  const { repository, head } = run.state;
  const branch = branchOf(run.dir);
  await giveUpWorktree(run);
  const tip = await branchTip(repository, branch);
  if (tip === null || await isAncestor(repository, tip, head)) return;
  const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/restore`, tip);
  run.notice("warning", `Commits on ${branch} that were never validated are kept as ${ref}`);
}

/** A run that failed before its first step starts from the branch as it is now, with whatever fix was committed. */
async function catchUp(run: Run): Promise<void> {
  const { repository, stacked } = run.state;
  const base = await branchTip(repository, repository.branch);
  if (base === null || base === repository.base) return;
  // It must not lose the work of the run that it follows.
  if (!stacked || await isAncestor(repository, repository.base, base)) run.note({ type: "rebased", base });
}
