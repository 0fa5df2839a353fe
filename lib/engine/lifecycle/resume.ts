import { branchTip, isAncestor } from "../../git/repository.ts";
import type { Round } from "../../store/state.ts";
import { Failure } from "../failure.ts";
import { adoptCommits, currentTree, giveUpWorktree, headTree, planReset } from "../history.ts";
import { stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";

/**
 * Makes a run that failed or was interrupted `running` again. Only a failure earns a new budget. A waiting run stays as
 * it is unless its files have changed. With `restore`, a deleted worktree is checked out again.
 */
export function resume(run: Run, { restore = false }: { restore?: boolean } = {}): void {
  const { state, worktree } = run;
  const present = worktree.exists();
  if (state.prepared && !present && !state.delivery.landed && state.reset_ref === null) {
    if (!restore) throw new Failure(worktree.describeLoss());
    planRestore(run);
  }
  if (present && state.prepared && state.reset_ref === null) {
    // After a crash, commits on the branch may be an agent's.
    if (state.status === "interrupted") worktree.returnToBranch();
    else adoptCommits(run);
    if (state.waiting?.tree === currentTree(run)) return;
  }
  // An approval that is not yet carried out holds only for the files that were shown.
  if (state.delivery.approved && state.delivery.commit === null && !state.delivery.landed) {
    state.delivery.approved = present && currentTree(run) === headTree(run);
  }
  if (state.status === "failed" && !state.prepared && state.phases[0].start === null) catchUp(run);
  for (const task of stepsOf(state.phases).flatMap((step) => [step, ...step.items ?? []])) {
    if (task.round) endWait(task.round);
    if (task.status !== "failed") continue;
    task.status = "running";
    if (task.round) Object.assign(task.round, { retries: 0, repairs: 0, waited_ms: 0, fallback: null });
  }
  if (state.waiting) state.last_seen_tree = state.waiting.tree;
  run.saveStatus("running", "resumed");
}

/** Only accepted work is checked out again. Other commits on the run's branch are kept under a ref. */
function planRestore(run: Run): void {
  const { repository, branch, head } = run.state;
  giveUpWorktree(run);
  const tip = branchTip(repository, branch);
  if (tip === null || isAncestor(repository, tip, head)) return;
  run.notice(
    "warning",
    `Commits on ${branch} that were never validated are kept as ${planReset(run, head, "restore")}`,
  );
}

/** A run that failed before its first step starts from the branch as it is now, with whatever fix was committed. */
function catchUp(run: Run): void {
  const { repository, delivery } = run.state;
  const tip = branchTip(repository, repository.branch);
  if (tip === null || tip === repository.base) return;
  repository.base = delivery.onto = tip;
  planReset(run, tip, "before-resume");
}

/** The provider is asked again at once, and only the time really waited counts. */
function endWait(round: Round): void {
  if (round.wait_until !== null) round.waited_ms -= Math.max(0, Date.parse(round.wait_until) - Date.now());
  round.wait_until = null;
}
