import { existsSync, renameSync } from "node:fs";
import { UsageError } from "../errors.ts";
import { treeOf } from "../git/changes.ts";
import { makeCommit, setRef } from "../git/commits.ts";
import { workBase } from "../git/deliver.ts";
import { checkoutsOf } from "../git/linked.ts";
import { branchTip, isAncestor, resolveCommit, shared } from "../git/repository.ts";
import { declaredFiles } from "./artifacts.ts";
import { keptRefs } from "./places.ts";
import type { Run } from "./run.ts";

let known = { commit: "", tree: "" };

/** The tree of the run's last accepted commit. */
export function headTree({ state }: Run): string {
  if (known.commit !== state.head) known = { commit: state.head, tree: treeOf(state.repository, state.head) };
  return known.tree;
}

/** Makes `tree` the run's last accepted commit. The caller stores the state, and then publishes the worktree. */
export function accept({ state }: Run, tree: string, message: string): void {
  state.head = makeCommit(state.repository, tree, [state.head], message);
  known = { commit: state.head, tree };
}

/** The tree of the worktree as it is now, with every declared artifact in it. */
export function currentTree(run: Run): string {
  return run.worktree.snapshot(declaredFiles(run, run.state.phases));
}

/** Decides that the worktree goes back to `commit`, and returns the ref that will keep what that abandons. */
export function planReset({ state }: Run, commit: string, why: string): string {
  const name = (number: number): string => `${keptRefs(state)}/${why}-${number}`;
  let number = 1;
  while (resolveCommit(shared(state.repository), name(number)) !== null) number++;
  state.head = commit;
  return state.reset_ref = name(number);
}

/** Carries out a stored `planReset`. */
export async function carryOutReset(run: Run): Promise<void> {
  const { state, worktree } = run;
  const { repository, reset_ref: ref } = state;
  if (ref === null) return;
  const present = worktree.exists();
  // After a crash the files may be half reset, and the ref then already holds them as they were.
  if (resolveCommit(shared(repository), ref) === null) {
    const tip = branchTip(repository, state.branch) ?? state.head;
    setRef(repository, ref, present ? makeCommit(repository, currentTree(run), [tip], "Abandoned work") : tip);
  }
  if (present) {
    worktree.reset();
  } else {
    giveUpWorktree(run);
    await worktree.create();
  }
  state.reset_ref = null;
  run.save("reset");
}

/** Makes way for a new checkout of a worktree that git has lost. Its files may be unfinished work, so they are kept. */
export function giveUpWorktree(run: Run): void {
  const { state, worktree: { dir } } = run;
  const theirs = checkoutsOf(state.repository, `refs/heads/${state.branch}`).find((folder) => folder !== dir);
  if (theirs !== undefined) {
    throw new UsageError(`The run's branch, ${state.branch}, is checked out in ${theirs}. Switch away, and try again.`);
  }
  if (state.prepared && existsSync(dir)) {
    const aside = `${dir}.damaged-${Date.now()}`;
    renameSync(dir, aside);
    run.notice("warning", `The files of the damaged worktree are in ${aside} until the run ends.`);
  }
  state.prepared = false;
}

/**
 * Keeps the commits that the person has made on the run's branch in its history, so that a merge of theirs counts. The
 * files stay uncommitted changes until they have been validated.
 */
export function adoptCommits(run: Run): void {
  const { state, state: { repository }, worktree } = run;
  if (worktree.isMerging()) {
    throw new UsageError(`A merge or rebase is unfinished in ${worktree.dir}. Commit it or abort it first.`);
  }
  const tip = branchTip(repository, state.branch);
  if (tip === null || tip === state.head) return;
  // A merge that they have undone leaves the history too, or Delivery would revert what it brought.
  const base = workBase(state);
  const undone = base !== repository.base && !isAncestor(repository, base, tip);
  if (!undone && isAncestor(repository, tip, state.head)) return;
  state.head = makeCommit(repository, headTree(run), undone ? [tip] : [state.head, tip], "Keep the reviewer's commits");
}
