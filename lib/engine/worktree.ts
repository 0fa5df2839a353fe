import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import { keepUnderRef, makeCommit, treeOf } from "../git/commits.ts";
import { checkoutsOf, isMerging, unregister } from "../git/linked.ts";
import { branchTip, isAncestor, workBase } from "../git/repository.ts";
import type { Files } from "../steps/shared/context.ts";
import { branchOf, keptRefs } from "../store/folders.ts";
import { clearPath } from "../system/files.ts";
import { declaredFiles } from "./artifacts.ts";
import type { Run } from "./run.ts";

/** The tree of the run's last accepted commit. */
export function headTree({ state }: Run): Promise<string> {
  return treeOf(state.repository, state.head);
}

/** The tree of the worktree as it is now, with every declared artifact in it. */
export function currentTree(run: Run): Promise<string> {
  return run.worktree.snapshot(declaredFiles(run, run.plan.phases, run.worktree.dir));
}

/** A commit of `tree` that follows the run's head; the head itself if that has the same files. */
export async function commitAfterHead(run: Run, tree: string, message: string): Promise<string> {
  const { repository, head } = run.state;
  return tree === await headTree(run) ? head : await makeCommit(repository, tree, [head], message);
}

/** Writes files into a checkout, or removes them, and returns its tree. */
export function writeFiles(checkout: Checkout, files: Files): Promise<string> {
  for (const [path, text] of Object.entries(files)) {
    if (text !== null) writeFileSync(clearPath(checkout.dir, path), text);
    else if (existsSync(join(checkout.dir, path))) clearPath(checkout.dir, path);
    checkout.changed();
  }
  return checkout.snapshot(Object.keys(files).filter((path) => files[path] !== null));
}

/** Makes what the person has edited part of the head, so that later steps build on it. It is validated when presented. */
export async function acceptEdits(run: Run): Promise<void> {
  await run.worktree.uncommittable();
  const head = await commitAfterHead(run, await currentTree(run), "Edits by the reviewer");
  if (head !== run.state.head) run.note({ type: "accepted", head, validated: false });
}

/** Makes the worktree match the head, if the state says that it must. Returns the ref that keeps what that abandons. */
export async function resetWorktree(run: Run): Promise<string | null> {
  const { state: { repository, head, reset }, worktree } = run;
  if (reset === null) return null;
  const present = worktree.exists();
  const tip = await branchTip(repository, branchOf(run.dir)) ?? head;
  const tree = present ? await currentTree(run) : await treeOf(repository, tip);
  const isKnown = tree === await treeOf(repository, tip) || tree === await headTree(run);
  const loses = reset === "rewind" || !isKnown || !await isAncestor(repository, tip, head);
  const ref = loses
    ? await keepUnderRef(repository, `${keptRefs(run.dir)}/${reset}`, present ? await abandoned(run, tree, tip) : tip)
    : null;
  if (ref !== null && reset === "edits") {
    run.notice("warning", `The worktree was edited while the run was at work. The edits are kept as ${ref}`);
  }
  if (present) await worktree.reset();
  else {
    await giveUpWorktree(run);
    await worktree.create();
  }
  run.record({ type: "reset" });
  return ref;
}

/** Makes way for a new checkout of a worktree that git has lost. Its files may be unfinished work, so they are kept. */
export async function giveUpWorktree(run: Run): Promise<void> {
  const { state: { repository, prepared }, worktree: { dir } } = run;
  const branch = branchOf(run.dir);
  await unregister(repository, dir);
  const [theirs] = await checkoutsOf(repository, `refs/heads/${branch}`);
  if (theirs !== undefined) {
    throw new UsageError(`The run's branch, ${branch}, is checked out in ${theirs}. Switch away, and try again.`);
  }
  if (prepared && existsSync(dir)) {
    const aside = `${dir}.damaged-${Date.now()}`;
    renameSync(dir, aside);
    run.notice("warning", `The files of the damaged worktree are in ${aside} until the run ends.`);
  }
  run.note({ type: "unprepared" });
}

/**
 * Keeps the commits that the person has made on the run's branch in its history, so that a merge of theirs counts. The
 * files stay uncommitted changes until they have been validated.
 */
export async function adoptCommits(run: Run): Promise<void> {
  const { state: { repository, head }, worktree: { dir } } = run;
  if (isMerging(repository, dir)) {
    throw new UsageError(`A merge or rebase is unfinished in ${dir}. Commit it or abort it first.`);
  }
  const tip = await branchTip(repository, branchOf(run.dir));
  if (tip === null || tip === head) return;
  // A merge that they have undone leaves the history too, or Delivery would revert what it brought.
  const base = await workBase(repository, head);
  const undone = base !== repository.base && !await isAncestor(repository, base, tip);
  if (!undone && await isAncestor(repository, tip, head)) return;
  const parents = undone ? [tip] : [head, tip];
  run.note({
    type: "accepted",
    head: await makeCommit(repository, await headTree(run), parents, "Keep the reviewer's commits"),
  });
}

function abandoned({ state }: Run, tree: string, parent: string): Promise<string> {
  return makeCommit(state.repository, tree, [parent], "Abandoned work");
}
