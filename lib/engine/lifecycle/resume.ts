import { UsageError } from "../../errors.ts";
import { changesBetween } from "../../git/changes.ts";
import { keepUnderRef, makeCommit } from "../../git/commits.ts";
import { commitsAbout } from "../../git/merging.ts";
import { branchTip, isAncestor, parentOf, workBase } from "../../git/repository.ts";
import { roundOf } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { begunIn, phaseNode, type StepNode, stepNodes } from "../../run/tree.ts";
import { traitsOf } from "../../steps/kinds.ts";
import { vaultFolder } from "../../steps/vault.ts";
import { enlist } from "../../store/catalog.ts";
import { branchOf, keptRefs } from "../../store/folders.ts";
import { remove } from "../../system/files.ts";
import { didYouMean, listSome } from "../../text/format.ts";
import { forgetFailures, mayBeTransient } from "../../verify/verify.ts";
import { refuseWhileMerging } from "../delivery/deliver.ts";
import { isProposalStale } from "../delivery/options.ts";
import type { Run } from "../run.ts";
import { ownerOf, removeCheckout, requireCheckout, unmergedWork } from "../workspace/checkouts.ts";
import { acceptPlanEdits } from "../workspace/plan_file.ts";
import { persistHeld } from "../workspace/refs.ts";
import { mergeTrees } from "../workspace/temporary.ts";
import { workspaceOf } from "../workspace/verification.ts";
import { acceptEdits, adoptCommits, currentTree, giveUpWorktree, resetWorktree } from "../workspace/worktree.ts";
import { requireOriginal } from "./lock.ts";

/**
 * Makes a run that failed or was interrupted `running` again, or `queued` if it came from the queue. A waiting run stays as it
 * is, unless its files have changed or a check has failed. With `restore`, a deleted worktree is checked out again.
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
    const isSettled = status.is === "waiting" && !run.state.shown?.results.some(mayBeTransient) &&
      !isProposalStale(run);
    if (isSettled && status.waiting.tree === await currentTree(run)) return;
    if (status.is !== "waiting" && delivery.is !== "committed" && isBetweenSteps(run)) await acceptEdits(run);
    else if (status.is !== "waiting") await acceptPlanEdits(run);
  }
  // An approval that is not yet carried out holds only for the files that were shown.
  if (delivery.is === "approved" && (!present || run.state.unvalidated_since !== null)) {
    run.apply({ type: "delivery", delivery: { is: "unapproved", obstacle: null } });
  }
  if (status.is === "failed" && !prepared && Object.keys(nodes).length === 0) await catchUp(run);
  if (status.is === "failed" || status.is === "waiting") forgetFailures(workspaceOf(run));
  await persistHeld(run, { type: "resumed" });
  if (run.state.status.is === "queued") enlist(run.dir);
}

/** Whether no step has work in hand in the worktree, so that whatever differs there is the person's. */
function isBetweenSteps(run: Run): boolean {
  const isAtWork = begunIn(run.state, run.plan.phases).some((node) => {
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
  run.log("warning", `Commits on ${branch} that were never validated are kept as ${ref}`);
}

/** A run that failed before its first step starts from the branch as it is now, with whatever fix was committed. */
async function catchUp(run: Run): Promise<void> {
  const { repository, stacked } = run.state;
  const base = await branchTip(repository, repository.branch);
  if (base === null || base === repository.base) return;
  // It must not lose the work of the run that it follows.
  if (!stacked || await isAncestor(repository, repository.base, base)) run.apply({ type: "rebased", base });
}

/** Takes a run back to the start of a phase, and returns the refs that keep the abandoned work. It does not advance. */
export async function rewind(run: Run, name: string): Promise<string[]> {
  const { plan, state: { repository } } = run;
  const index = phaseIndex(run, name);
  const [phase, undone] = [plan.phases[index], plan.phases.slice(index)];
  if (nodeState(run.state, phaseNode(phase).id).began === null) {
    throw new UsageError(`The run has not reached phase "${phase.id}", so it cannot go back to it.`);
  }
  refuseWhileMerging(run.state);
  requireOriginal(run.dir, repository);

  await resetWorktree(run);
  const refs: string[] = [];
  for (const { commit } of await unmergedWork(run)) {
    refs.push(await keepUnderRef(repository, `${keptRefs(run.dir)}/unmerged`, commit));
  }
  const owners = begunIn(run.state, undone).flatMap((node) => ownerOf(run, node) ?? []);
  const began = nodeState(run.state, phaseNode(phase).id).began ?? run.state.head;
  await persistHeld(run, { type: "rewound", phase, head: await withoutWorkOf(run, stepNodes(undone), began) });
  for (const owner of owners) await removeCheckout(run, owner);
  if (stepNodes(undone).some((node) => traitsOf(run.stepOf(node)).seals)) remove(vaultFolder(run.dir));
  refs.unshift(await resetWorktree(run) ?? "");
  run.log(
    "info",
    `Rewound to the start of ${run.status.phases[index].name}. The abandoned work is kept as ${refs.join(", ")}`,
  );
  return refs;
}

/**
 * A phase that began again after an earlier one was revised began on top of its own first work. This is `head` with the
 * commits of these steps taken back. One that the revision has built on stays, and is named.
 */
async function withoutWorkOf(run: Run, steps: StepNode[], head: string): Promise<string> {
  const { repository } = run.state;
  const isTheirs = (subject: string): boolean => steps.some(({ id }) => subject.split(/[:@]/)[0] === `Step ${id}`);
  for (const commit of await commitsAbout(repository, { base: await workBase(repository, head), head }, isTheirs)) {
    const before = await parentOf(repository, commit) ?? commit;
    const changes = await changesBetween(repository, before, commit);
    if (changes.length === 0) continue;
    const reverted = await mergeTrees(run, { base: commit, ours: head, theirs: before });
    if ("tree" in reverted) head = await makeCommit(repository, reverted.tree, [head], "Take back abandoned work");
    else {
      const paths = listSome(changes.map(({ path }) => path), 8);
      run.log("warning", `Some abandoned work stays, since an earlier phase has built on it: ${paths}`);
    }
  }
  return head;
}

function phaseIndex({ status: { phases } }: Run, name: string): number {
  const ids = phases.map(({ id }) => id);
  const index = ids.includes(name)
    ? ids.indexOf(name)
    : phases.findIndex((phase) => phase.name.toLowerCase() === name.toLowerCase());
  if (index !== -1) return index;
  throw new UsageError(`--to: no phase is "${name}"${didYouMean(name, ids)}; choose ${ids.join(", ")}`);
}
