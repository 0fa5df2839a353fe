import { makeCommit } from "../../git/commits.ts";
import { branchTip } from "../../git/repository.ts";
import { leavesOf, stepNodes } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { branchOf, workFolder } from "../../store/folders.ts";
import { workInLane } from "../checkouts.ts";
import { isCopy, removeAllButState } from "../cleanup.ts";
import type { Run } from "../run.ts";
import { standingIn, tearDownAll } from "../teardown.ts";
import { currentTree } from "../worktree.ts";

/** Ends a run without merging. Only `state.json` is left, with a last commit that holds the work. */
export async function discard(run: Run, choice: "abort" | "reject"): Promise<void> {
  const { repository, head } = run.state;
  // Whatever state the worktree is in, the run can be discarded; its accepted steps are still in its head.
  const last_commit = isCopy(run.dir, repository) ? head : await lastCommit(run).catch(() => head);
  await tearDownRun(run);
  run.record({ type: "decision", choice, last_commit });
  await removeAllButState(run.dir, repository);
}

/** Tears down the checkouts of a run that is about to go. If a crash keeps the run, it is set up again. */
export async function tearDownRun(run: Run): Promise<void> {
  if (standingIn(workFolder(run.dir)).length === 0 || isCopy(run.dir, run.state.repository)) return;
  run.record({ type: "unprepared" });
  await tearDownAll(run, workFolder(run.dir));
}

/** A commit for each lane that has not been merged, with its files as they are. */
export async function unmergedWork(run: Run): Promise<string[]> {
  const { lanes } = run.state;
  const nodes = new Map(
    stepNodes(run.plan.phases).flatMap((node) => [node, ...leavesOf(run.state, node)]).map((node) => [node.id, node]),
  );
  const commits = [...nodes.values()].filter(({ id }) => Object.hasOwn(lanes, id))
    .filter((node) => !kindOf(run.stepOf(node)).ownCheckout).map((node) => workInLane(run, node));
  return await Promise.all(commits);
}

async function lastCommit(run: Run): Promise<string> {
  const { repository, head } = run.state;
  if (!run.worktree.exists()) return head;
  const parents = new Set([head, await branchTip(repository, branchOf(run.dir)) ?? head, ...await unmergedWork(run)]);
  return await makeCommit(repository, await currentTree(run), [...parents], "Discarded work");
}
