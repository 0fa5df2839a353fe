import { UsageError } from "../../errors.ts";
import { treeOf } from "../../git/commits.ts";
import { land, mendLanding, Obstacle } from "../../git/landing.ts";
import { branchTip, isAncestor, parentOf } from "../../git/repository.ts";
import { deliverable } from "../../git/squash.ts";
import { Failure } from "../../run/failure.ts";
import type { Delivery, State } from "../../run/state.ts";
import { workFolder } from "../../store/folders.ts";
import { removeWorkspace } from "../cleanup.ts";
import type { Run } from "../run.ts";
import { tearDownAll } from "../teardown.ts";
import { archive } from "./archive.ts";
import { commitWork } from "./commit.ts";
import { tryMerged } from "./merged.ts";

/** Carries out an approval to merge. If that cannot be done as it was shown, the approval lapses and nothing changes. */
export async function deliver(run: Run): Promise<void> {
  if (run.state.delivery.is !== "landed") {
    const delivery = await merge(run).catch((error: unknown): Delivery => {
      if (!(error instanceof Obstacle || error instanceof Failure)) throw error;
      run.notice("warning", `Nothing was merged. ${error.message.split("\n")[0]}`);
      return { is: "unapproved", obstacle: run.clean(error.message) };
    });
    if (delivery.is === "landed") await archive(run);
    run.record({ type: "delivery", delivery });
    if (delivery.is !== "landed") return;
  }
  await tearDownAll(run, workFolder(run.dir));
  await removeWorkspace(run.dir, run.state.repository);
  run.record({ type: "rested", status: { is: "delivered" } });
}

/** Throws if the run's work may already be on the target branch, so that it can only go forward. */
export function refuseWhileMerging({ delivery }: State): void {
  if (delivery.is === "unapproved" || delivery.is === "approved") return;
  throw new UsageError("This run was approved and is being merged. Finish that with: gatehouse resume");
}

/** Puts the work on the target branch. If the branch has moved, it is left unapproved and the person must look again. */
async function merge(run: Run): Promise<Delivery> {
  const { repository } = run.state;
  const { branch } = repository;
  await mendEarlierLanding(run);
  for (;;) {
    const { delivery, merged, head } = run.state;
    const tip = await branchTip(repository, branch);
    if (tip === null) {
      const remedy = `git branch ${branch} ${repository.base.slice(0, 10)}`;
      throw new Obstacle(`The branch ${branch} is gone. Bring it back (${remedy}), and approve again.`);
    }
    // A stored commit is one that a crash kept from landing, or from being known to have landed.
    let commit = delivery.is === "committed" ? delivery.commit : null;
    if (commit !== null && await isAncestor(repository, commit, tip)) return { is: "landed", commit };
    if (commit === null || await parentOf(repository, commit) !== tip) {
      const work = await deliverable(repository, run.worktree, head);
      if (work.tree === await treeOf(repository, work.base)) return { is: "landed", commit: null };
      if (tip !== work.base && tip !== (merged?.onto ?? repository.base)) {
        await tryMerged(run, tip, work.base);
        return { is: "unapproved", obstacle: null };
      }
      commit = await commitWork(run, tip, work);
      if (commit === null) return { is: "landed", commit };
      run.record({ type: "delivery", delivery: { is: "committed", commit, landing_since: null } });
    }
    const landing = { repository, branch, tip, commit };
    const begin = (): void =>
      run.record({ type: "delivery", delivery: { is: "committed", commit, landing_since: new Date().toISOString() } });
    if (await land(landing, run.settings.limits.timeout, begin)) return { is: "landed", commit };
  }
}

async function mendEarlierLanding({ state: { repository, delivery } }: Run): Promise<void> {
  if (delivery.is !== "committed" || delivery.landing_since === null) return;
  const { commit, landing_since } = delivery;
  const tip = await parentOf(repository, commit);
  if (tip !== null) {
    await mendLanding({ repository, branch: repository.branch, tip, commit }, Date.parse(landing_since));
  }
}
