import { makeCommit, treeOf } from "../../git/commits.ts";
import { land, mendLanding, Obstacle } from "../../git/landing.ts";
import { branchTip, isAncestor, parentOf } from "../../git/repository.ts";
import { deliverable } from "../../git/squash.ts";
import type { Delivery, Order } from "../../run/delivery.ts";
import { listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";
import { commitAfterHead, headTree, writeFiles } from "../worktree.ts";
import { commitWork } from "./commit.ts";
import { earlierDelivery, refuseSecondDelivery } from "./order.ts";
import { stagedTree } from "./staging.ts";
import { tryOut } from "./trial.ts";

/**
 * Puts the work on the target branch. If that has moved, the merged result is checked, and the person must look again
 * unless their order was `when_green` and it is no worse.
 */
export async function merge(run: Run, order: Order): Promise<Delivery> {
  const { repository } = run.state;
  const { branch } = repository;
  await mendEarlierLanding(run);
  for (;;) {
    const { delivery, merged, head } = run.state;
    const tip = await targetTip(run, Obstacle);
    // A stored commit is one that a crash kept from landing, or from being known to have landed.
    let commit = delivery.is === "committed" ? delivery.commit : null;
    if (commit !== null && await isAncestor(repository, commit, tip)) return { is: "landed", commit };
    // Since the crash, the person may have rebased or amended it.
    const rewritten = commit === null ? null : await earlierDelivery(run);
    if (rewritten && await isAncestor(repository, rewritten.commit, tip)) {
      return { is: "landed", commit: rewritten.commit };
    }
    await refuseSecondDelivery(run, Obstacle);
    if (commit === null || await parentOf(repository, commit) !== tip) {
      const work = await deliverable(repository, run.worktree, head);
      if (work.tree === await treeOf(repository, work.base) && !order.with_tests) return { is: "landed", commit: null };
      if (tip !== work.base && tip !== (merged?.onto ?? repository.base)) {
        const worse = await tryMerged(run, tip, work.base);
        if (worse.length > 0) run.notice("warning", `The merged result is worse: ${listSome(worse, 8)}.`);
        if (worse.length > 0 || !order.when_green) return { is: "unapproved", obstacle: null };
      }
      commit = await commitWork(run, order, tip, work);
      if (commit === null) return { is: "landed", commit };
      run.record({ type: "delivery", delivery: { is: "committed", commit, landing_since: null } });
    }
    const landing = { repository, branch, tip, commit };
    const begin = (): void =>
      run.record({ type: "delivery", delivery: { is: "committed", commit, landing_since: new Date().toISOString() } });
    if (await land(landing, run.settings.limits.timeout, begin)) return { is: "landed", commit };
  }
}

/** The tip of the run's target branch. Throws a `Refusal` if there is no such branch any more. */
export async function targetTip({ state }: Run, Refusal: new (message: string) => Error): Promise<string> {
  const { branch, base } = state.repository;
  const tip = await branchTip(state.repository, branch);
  if (tip !== null) return tip;
  throw new Refusal(
    `The branch ${branch} is gone. Bring it back (git branch ${branch} ${base.slice(0, 10)}), and try again.`,
  );
}

/** Checks the work merged with `tip`, notes the results for the next panel, and returns what has become worse. */
async function tryMerged(run: Run, tip: string, base: string): Promise<string[]> {
  const { repository } = run.state;
  run.notice("warning", `${repository.branch} has moved, so the work is checked again, merged with it.`);
  // The run's own documents stay in, since checks may read them.
  const tree = await stagedTree(run, { tip, base, tree: await headTree(run) });
  const commit = await makeCommit(repository, tree, [tip], "Merged result");
  const { changes, files, problems, worse } = await tryOut(run, commit);
  const head = await commitAfterHead(run, await writeFiles(run.worktree, files), "Reports for the merged result");
  for (const change of changes) run.note(change);
  run.note({ type: "accepted", head });
  run.note({ type: "merged", merged: { onto: tip, commit, problems } });
  return worse;
}

async function mendEarlierLanding({ state: { repository, delivery } }: Run): Promise<void> {
  if (delivery.is !== "committed" || delivery.landing_since === null) return;
  const { commit, landing_since } = delivery;
  const tip = await parentOf(repository, commit);
  if (tip !== null) {
    await mendLanding({ repository, branch: repository.branch, tip, commit }, Date.parse(landing_since));
  }
}
