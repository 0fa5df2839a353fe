import { UsageError } from "../../errors.ts";
import { createBranch } from "../../git/branches.ts";
import { Obstacle } from "../../git/landing.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { deliverable } from "../../git/squash.ts";
import type { Delivery, DeliveryWishes, Order } from "../../run/delivery.ts";
import type { Run } from "../run.ts";
import { commitWork } from "./commit.ts";
import { checkDestination, destinationOf, refuseSecondDelivery } from "./order.ts";
import { guardPush } from "./push_guard.ts";

/** Puts the work on the new branch `name`, on top of the commit with which it was last checked and shown. */
export async function toBranch(run: Run, order: Order, name: string): Promise<Delivery> {
  const { repository, delivery, merged, head } = run.state;
  // A stored commit is one that a crash kept from its branch, or from being known to be there.
  let commit = delivery.is === "committed" ? delivery.commit : null;
  const tip = await branchTip(repository, name);
  if (commit !== null && tip !== null && await isAncestor(repository, commit, tip)) return { is: "landed", commit };
  await refuseSecondDelivery(run, Obstacle);
  if (commit === null) {
    const work = await deliverable(repository, run.worktree, head);
    commit = await commitWork(run, order, merged?.onto ?? work.base, work);
    if (commit === null) return { is: "landed", commit };
    run.record({ type: "delivery", delivery: { is: "committed", commit, landing_since: null } });
  }
  await createBranch(repository, name, commit);
  return { is: "landed", commit };
}

/** Tries again after a push or `delivery.then` has failed. The same commit may go under another name, or stay here. */
export async function redirect(run: Run, wishes: DeliveryWishes): Promise<void> {
  const { repository, delivery, order } = run.state;
  if (delivery.is !== "landed" || delivery.commit === null || !order?.branch) {
    throw new UsageError("This run was approved and is being delivered. Finish that with: gatehouse resume");
  }
  const reworded = wishes.message !== undefined && wishes.message.trim() !== order.message;
  if (wishes.merge || reworded || (wishes.withTests && !order.with_tests)) {
    throw new UsageError(`This run's commit is already made, and is on ${order.branch}. Merge or amend it with git.`);
  }
  const onlyAccepts = wishes.accept !== undefined && wishes.branch === undefined && wishes.push === undefined;
  const { branch, remote } = onlyAccepts
    ? order
    : destinationOf(run, { ...wishes, branch: wishes.branch ?? order.branch });
  // What was accepted for one remote is not accepted for another.
  const accepted = [...remote === order.remote ? order.accepted ?? [] : [], ...wishes.accept ?? []];
  if (branch !== order.branch || remote !== order.remote) {
    // The person may have built on the run's own branch by now.
    const own = branch === order.branch ? await branchTip(repository, order.branch) : delivery.commit;
    await checkDestination(run, { branch, remote }, own);
    await guardPush(run, { ...order, remote, accepted }, UsageError);
    if (branch !== null && branch !== order.branch) await createBranch(repository, branch, delivery.commit);
    run.note({ type: "delivery", delivery: { ...delivery, pushed: false } });
  }
  run.note({ type: "ordered", order: { ...order, branch, remote, accepted } });
  run.record({ type: "resumed" });
}
