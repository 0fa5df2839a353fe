import { constants, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { resolveInside } from "../../contracts/workspace_file.ts";
import { describeError, errorCode, UsageError } from "../../errors.ts";
import { regressions } from "../../evidence/report.ts";
import { createBranch } from "../../git/branches.ts";
import { changesBetween, isRunDocument } from "../../git/changes.ts";
import { keepUnderRef, textEntry, treeOf, treeWith } from "../../git/commits.ts";
import { land, Obstacle, repairLanding } from "../../git/landing.ts";
import { branchTip, isAncestor, parentOf, startOf, tipOfTarget } from "../../git/repository.ts";
import { landInPlace, liesOn } from "../../git/uncommitted.ts";
import { describeRegression } from "../../panel/evidence.ts";
import {
  type Approval,
  type Delivery,
  type DeliveryOptions,
  describeConflicts,
  subjectLine,
} from "../../run/delivery.ts";
import { Failure } from "../../run/failure.ts";
import type { State } from "../../run/state.ts";
import type { Transition } from "../../run/transition.ts";
import { DELIVERY } from "../../run/tree.ts";
import { archiveFolder, keptRefs, stateRef, workFolder } from "../../store/folders.ts";
import { copyDurably } from "../../system/files.ts";
import { UnreadableError } from "../../text/decode.ts";
import { listSome } from "../../text/format.ts";
import { SetupFailure } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { keepUncommitted } from "../workspace/checkouts.ts";
import { tickOriginal } from "../workspace/plan_file.ts";
import { persistHeld, removeWorkspace } from "../workspace/refs.ts";
import { tearDownAll } from "../workspace/setup.ts";
import { mergeTrees, releaseSpares } from "../workspace/temporary.ts";
import { checksFor, mergedChange, reportFilesFor, verifyChange } from "../workspace/verification.ts";
import {
  commitAfterHead,
  currentTree,
  declaredFiles,
  headTree,
  keepLateEdits,
  writeFiles,
} from "../workspace/worktree.ts";
import { approvedReport, commitWork, MessageRefused } from "./commit.ts";
import { checkDestination, destinationOf, earlierDelivery, refuseSecondDelivery } from "./options.ts";
import { guardPush, publish } from "./publish.ts";
import { keepReplacedWork, newPaths, parentFor } from "./target.ts";

/** Carries out an approval at Delivery. If that cannot be done as it was shown, the approval lapses and nothing changes. */
export async function deliver(run: Run): Promise<void> {
  if (run.state.delivery.is !== "landed") {
    const delivery = await commitAndLand(run, run.state.order);
    if (delivery.is === "landed") await archive(run);
    if (delivery.is === "landed" && delivery.commit !== null && !run.state.order?.branch) tickOriginal(run);
    await persistHeld(run, { type: "delivery", delivery });
    if (delivery.is !== "landed") return;
  }
  await keepLateEdits(run, run.state.last_seen_tree ?? run.state.head);
  await releaseSpares(run);
  await tearDownAll(run, workFolder(run.dir));
  await removeWorkspace(run.dir, run.state.repository, [stateRef(run.dir)]);
  await publish(run);
  run.persist({ type: "rested", status: { is: "delivered" } });
}

/** Throws if the run's work may already be on a branch of the person's, so that it can only go forward. */
export function refuseWhileMerging({ delivery, order }: State): void {
  if (delivery.is === "unapproved" || delivery.is === "approved") return;
  throw new UsageError(
    delivery.is === "landed" && order?.branch
      ? `This run's work is already on ${order.branch}. Finish with: gatehouse resume, or without a push: ` +
        `gatehouse approve --branch ${order.branch}`
      : "This run was approved and is being merged. Finish that with: gatehouse resume",
  );
}

async function commitAndLand(run: Run, order: Approval | undefined): Promise<Delivery> {
  if (!order) return { is: "unapproved", obstacle: null };
  if (order.no_commit === "unwanted") return await withoutCommit(run);
  try {
    return await (order.branch === null ? merge(run, order) : toBranch(run, order, order.branch));
  } catch (error) {
    if (!(error instanceof Obstacle || error instanceof Failure || error instanceof SetupFailure)) throw error;
    run.log("warning", `Nothing was merged. ${subjectLine(error.message)}`);
    return { is: "unapproved", obstacle: run.clean(error.message), message_refused: error instanceof MessageRefused };
  }
}

/** Ends without a commit. Its artifacts are archived as usual, and any other work is kept under a ref. */
async function withoutCommit(run: Run): Promise<Delivery> {
  const { repository, head } = run.state;
  const declared = declaredFiles(run, run.plan.phases, run.worktree.dir);
  if ((await newPaths(run)).some((path) => !declared.includes(path))) {
    const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/uncommitted`, head);
    run.log("info", `The work that is not committed is kept as ${ref}`);
  }
  return { is: "landed", commit: null };
}

/**
 * Puts the work on the target branch. If that has moved, the merged result is checked, and the person must look again
 * unless their order was `when_green` and it is no worse.
 */
async function merge(run: Run, order: Approval): Promise<Delivery> {
  const { repository } = run.state;
  const { branch } = repository;
  await repairEarlierLanding(run);
  for (;;) {
    const { delivery } = run.state;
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
    if (commit === null || await builtOn(run) !== tip) {
      const [{ tree }, base] = [approvedReport(run).change, await parentFor(run)];
      if (tree === await treeOf(repository, base) && !order.with_tests) return { is: "landed", commit: null };
      if (tip !== base && !await approvalStands(run, tip, order)) return { is: "unapproved", obstacle: null };
      commit = await commitWork(run, order);
      if (commit === null) return { is: "landed", commit };
      await persistHeld(run, committed(commit, await parentFor(run)));
    }
    const landing = { repository, branch, tip, commit };
    const { review } = repository;
    if (review?.is_new && await branchTip(repository, branch) === null) await createBranch(repository, branch, tip);
    if (review && await liesOn(repository, branch, review)) {
      await keepReplacedWork(run, commit);
      if (await landInPlace(landing, review)) return { is: "landed", commit };
      continue;
    }
    const begin = (): void => run.persist(committed(commit, tip, new Date().toISOString()));
    if (await land(landing, run.settings.limits.timeout, begin)) return { is: "landed", commit };
  }
}

function committed(commit: string, from: string, landing_since: string | null = null): Transition {
  return { type: "delivery", delivery: { is: "committed", commit, from, landing_since } };
}

/** The commit of the target that the stored commits build on. */
async function builtOn({ state: { repository, delivery } }: Run): Promise<string | null> {
  return delivery.is === "committed" ? delivery.from ?? await parentOf(repository, delivery.commit) : null;
}

/** The tip of the run's target branch. Throws a `Refusal` if there is no such branch any more. */
export async function targetTip({ state }: Run, Refusal: new (message: string) => Error): Promise<string> {
  const [{ branch }, base] = [state.repository, startOf(state.repository)];
  const tip = await tipOfTarget(state.repository);
  if (tip !== null) return tip;
  throw new Refusal(
    `The branch ${branch} is gone. Bring it back (git branch ${branch} ${base.slice(0, 10)}), and try again.`,
  );
}

/** Merges the approved change with the target's new `tip`, verifies that, and says whether it may land unseen. */
async function approvalStands(run: Run, tip: string, { when_green }: Approval): Promise<boolean> {
  const { repository, head } = run.state;
  const approved = approvedReport(run);
  const [{ tree }, base] = [approved.change, await parentFor(run)];
  run.log("warning", `${repository.branch} has moved, so the work is checked again, merged with it.`);
  // With its own base, only the run's changes are brought, even where the branch's history was rewritten.
  const result = await mergeTrees(run, { base, ours: tip, theirs: tree });
  if ("conflicts" in result) throw new Obstacle(describeConflicts(result.conflicts, repository.branch));
  const merged = { base: tip, tree: result.tree };
  const change = await mergedChange(run, merged, approved.change);
  const report = await verifyChange(run, DELIVERY, change, await checksFor(run, change, { step: DELIVERY, head }));
  const worse = [...new Set(regressions(approved, report).map(describeRegression))];
  if (worse.length > 0) run.log("warning", `The merged result is worse: ${listSome(worse, 8)}.`);
  run.apply({ type: "merged", merged });
  if (worse.length > 0 || !when_green) return false;
  run.apply({ type: "verified", report, isAccepted: true });
  const reports = reportFilesFor(run, report);
  const entries = await Promise.all(Object.entries(reports).map(([path, text]) => textEntry(repository, path, text)));
  const withReports = await treeWith(repository, await headTree(run), entries);
  run.apply({ type: "accepted", head: await commitAfterHead(run, withReports, "Reports for the merged result") });
  await writeFiles(run.worktree, reports);
  return true;
}

async function repairEarlierLanding(run: Run): Promise<void> {
  const { repository, delivery } = run.state;
  if (delivery.is !== "committed" || delivery.landing_since === null) return;
  const { commit, landing_since } = delivery;
  const tip = await builtOn(run);
  if (tip !== null) {
    await repairLanding({ repository, branch: repository.branch, tip, commit }, Date.parse(landing_since));
  }
}

/** Puts the work on the new branch `name`, on top of the commit with which it was last checked and shown. */
async function toBranch(run: Run, order: Approval, name: string): Promise<Delivery> {
  const { repository, delivery } = run.state;
  // A stored commit is one that a crash kept from its branch, or from being known to be there.
  let commit = delivery.is === "committed" ? delivery.commit : null;
  const tip = await branchTip(repository, name);
  if (commit !== null && tip !== null && await isAncestor(repository, commit, tip)) return { is: "landed", commit };
  await refuseSecondDelivery(run, Obstacle);
  if (commit === null) {
    commit = await commitWork(run, order);
    if (commit === null) return { is: "landed", commit };
    await persistHeld(run, committed(commit, await parentFor(run)));
  }
  await createBranch(repository, name, commit);
  return { is: "landed", commit };
}

/** Tries again after a push or `delivery.then` has failed. The same commit may go under another name, or stay here. */
export async function redirect(run: Run, options: DeliveryOptions): Promise<void> {
  const { repository, delivery, order } = run.state;
  if (delivery.is === "landed" && order?.branch === null && order.remote !== null) {
    return await redirectTarget(run, order, options);
  }
  if (delivery.is !== "landed" || delivery.commit === null || !order?.branch) {
    throw new UsageError("This run was approved and is being delivered. Finish that with: gatehouse resume");
  }
  const reworded = options.message !== undefined && options.message.trim() !== order.message;
  if (
    options.merge || options.commit === false || reworded || (options.commits && !order.commits) ||
    (options.withTests ?? order.with_tests) !== order.with_tests
  ) {
    throw new UsageError(`This run's commit is already made, and is on ${order.branch}. Merge or amend it with git.`);
  }
  const onlyAccepts = options.accept !== undefined && options.branch === undefined && options.push === undefined;
  const { branch, remote } = onlyAccepts
    ? order
    : destinationOf(run, { ...options, branch: options.branch ?? order.branch });
  // What was accepted for one remote is not accepted for another.
  const accepted = [...remote === order.remote ? order.accepted ?? [] : [], ...options.accept ?? []];
  if (branch !== order.branch || remote !== order.remote) {
    // The person may have built on the run's own branch by now.
    const own = branch === order.branch ? await branchTip(repository, order.branch) : delivery.commit;
    await checkDestination(run, { branch, remote }, own);
    await guardPush(run, { ...order, remote, accepted }, UsageError);
    if (branch !== null && branch !== order.branch) await createBranch(repository, branch, delivery.commit);
    run.apply({ type: "delivery", delivery: { ...delivery, pushed: false } });
  }
  run.apply({ type: "ordered", order: { ...order, branch, remote, accepted } });
  run.persist({ type: "resumed" });
}

/** The same after the push of the target has failed: it goes to another remote, or stays here. */
async function redirectTarget(run: Run, order: Approval, options: DeliveryOptions): Promise<void> {
  const { merge, push, accept = [], commits, ...others } = options;
  if ((commits && !order.commits) || Object.values(others).some((value) => value !== undefined)) {
    throw new UsageError(
      `This run's work is already on ${run.state.repository.branch}. To end without a push: gatehouse approve --merge`,
    );
  }
  const remote = push ?? (merge ? null : order.remote);
  const next = { ...order, remote, accepted: [...remote === order.remote ? order.accepted ?? [] : [], ...accept] };
  await checkDestination(run, next, null);
  await guardPush(run, next, UsageError);
  run.apply({ type: "ordered", order: next });
  run.persist({ type: "resumed" });
}

/**
 * Copies every declared artifact to the run's folder, and those that git ignores to the person's checkout too. Other
 * files that were written and not committed are kept in the run's folder.
 */
async function archive(run: Run): Promise<void> {
  const { state: { repository, shown, order }, worktree } = run;
  if (!worktree.exists()) return;
  await currentTree(run);
  keepUncommitted(run, worktree);
  const declared = declaredFiles(run, run.plan.phases, worktree.dir);
  const omitted = shown ? await changesBetween(repository, shown.change.tree, shown.change.working) : [];
  const ignored = new Set([
    ...await worktree.ignored(declared),
    ...omitted.map(({ path }) => path).filter((path) => !isRunDocument(path)),
  ]);
  for (const path of new Set([...declared, ...ignored])) {
    const source = regularFile(worktree.dir, path);
    if (source === null) continue;
    const kept = join(archiveFolder(run.dir), path);
    copyDurably(source, kept);
    if (!ignored.has(path) || order?.no_commit === "unwanted" || !existsSync(repository.root)) continue;
    try {
      copyDurably(source, join(repository.root, path), constants.COPYFILE_EXCL);
    } catch (error) {
      const why = errorCode(error) === "EEXIST" ? "it is already there" : describeError(error);
      run.log("warning", `${path} was not copied to your checkout (${why}). The run's own is ${kept}`);
    }
  }
}

function regularFile(root: string, path: string): string | null {
  try {
    const real = resolveInside(root, path);
    return statSync(real).isFile() ? real : null;
  } catch (error) {
    if (error instanceof UnreadableError) return null;
    throw error;
  }
}
