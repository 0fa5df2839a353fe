import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { escapeGlob, expand } from "../../contracts/glob.ts";
import { UsageError } from "../../errors.ts";
import { isRunDocument, sourceDiffers } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { keepUnderRef, makeCommit, treeOf } from "../../git/commits.ts";
import { checkoutsOf, isMerging, unregister } from "../../git/git_dirs.ts";
import { branchTip, isAncestor, startOf, targetBase } from "../../git/repository.ts";
import { stepOf } from "../../run/pipeline.ts";
import { begunIn, type PlannedPhase } from "../../run/tree.ts";
import type { Files } from "../../steps/kind.ts";
import { kindOf, type StoredRun } from "../../steps/kinds.ts";
import { branchOf, keptRefs } from "../../store/folders.ts";
import { clearPath, textOf } from "../../system/files.ts";
import type { Run } from "../run.ts";
import { setUpChanged } from "./checkouts.ts";
import { needsSetUp, setUp } from "./setup.ts";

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
    if (text === textOf(join(checkout.dir, path))) continue;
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
  if (head !== run.state.head) run.apply({ type: "accepted", head, validated: false });
}

/**
 * Makes the worktree match the head, if the state says that it must. Whatever that would lose is kept under a ref, which
 * is returned. If the source changes, the worktree must then be set up again.
 */
export async function resetWorktree(run: Run): Promise<string | null> {
  const { state: { repository, head, reset }, worktree } = run;
  if (reset === null) return null;
  const present = worktree.exists();
  const tip = await branchTip(repository, branchOf(run.dir)) ?? head;
  if (present) worktree.changed();
  const tree = present ? await currentTree(run) : await treeOf(repository, tip);
  const isKnown = tree === await treeOf(repository, tip) || tree === await headTree(run);
  const loses = reset === "rewind" || !isKnown || !await isAncestor(repository, tip, head);
  const ref = loses
    ? await keepUnderRef(repository, `${keptRefs(run.dir)}/${reset}`, present ? await abandoned(run, tree, tip) : tip)
    : null;
  if (ref !== null && reset === "edits") {
    run.log("warning", `The worktree was edited while the run was at work. The edits are kept as ${ref}`);
  } else if (ref !== null && reset !== "rewind") run.log("info", `The work that this replaces is kept as ${ref}`);
  if (run.state.prepared && needsSetUp(run) && await sourceDiffers(repository, tree, head)) {
    run.persist({ type: "unprepared" });
  }
  if (present) await worktree.reset();
  else {
    await giveUpWorktree(run);
    await worktree.create();
  }
  run.persist({ type: "reset" });
  return ref;
}

/** Puts the worktree's files back to `tree`. Returns the ref, named after `why`, that keeps what they were; null if the same. */
export async function putBack(run: Run, tree: string, why: string): Promise<string | null> {
  await run.worktree.settle();
  const now = await currentTree(run);
  if (now === tree) return null;
  const ref = await keepUnderRef(
    run.state.repository,
    `${keptRefs(run.dir)}/${why}`,
    await abandoned(run, now, run.state.head),
  );
  await run.worktree.reset(tree);
  return ref;
}

/** Before the worktree is removed: keeps its files under a ref, and says so, if the source is no longer that of `tree`. */
export async function keepLateEdits(run: Run, tree: string): Promise<void> {
  const { state: { repository, head }, worktree } = run;
  if (!worktree.exists()) return;
  worktree.changed();
  const [now, tip] = [await currentTree(run), await branchTip(repository, branchOf(run.dir)) ?? head];
  if (!await sourceDiffers(repository, tree, now)) return;
  const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/edits`, await abandoned(run, now, tip));
  run.log(
    "warning",
    `The worktree was edited after the approval. The edits are not delivered, and are kept as ${ref}`,
  );
}

/** Checks out the run's worktree if it is not there, and sets it up. */
export async function setUpWorktree(run: Run, step: string): Promise<void> {
  const { worktree, state: { nodes } } = run;
  if (!worktree.exists()) await worktree.create();
  if (Object.keys(nodes).length > 0) return await setUpChanged(run, worktree, step);
  const absent = await setUp(run, worktree, step);
  if (absent.length > 0) run.log("warning", `workspace.copy: your checkout has no ${absent.join(", ")}`);
}

/** A review is presented from a worktree that has not been set up, and may not even be there yet. */
export async function checkOutUnprepared({ state, worktree }: Run): Promise<void> {
  if (!state.prepared && !worktree.exists()) await worktree.create();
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
    run.log("warning", `The files of the damaged worktree are in ${aside} until the run ends.`);
  }
  run.apply({ type: "unprepared" });
}

/** Makes the commits that the person has made on the run's branch part of its head. They are validated when presented. */
export async function adoptCommits(run: Run): Promise<void> {
  const { state: { repository, head }, worktree: { dir } } = run;
  if (isMerging(repository, dir)) {
    throw new UsageError(`A merge or rebase is unfinished in ${dir}. Commit it or abort it first.`);
  }
  const tip = await branchTip(repository, branchOf(run.dir));
  if (tip === null || tip === head) return;
  // A merge that they have undone leaves the history too, or Delivery would revert what it brought.
  const base = await targetBase(repository, head);
  const undone = base !== startOf(repository) && !await isAncestor(repository, base, tip);
  if (!undone && await isAncestor(repository, tip, head)) return;
  const parents = undone ? [tip] : [head, tip];
  const commit = await makeCommit(repository, await treeOf(repository, tip), parents, "Keep the reviewer's commits");
  const theirs = await targetBase(repository, commit);
  const merge = theirs === base || theirs === startOf(repository) ? undefined : { commit: tip, theirs, conflicts: [] };
  run.apply({ type: "accepted", head: commit, validated: false, merge });
}

function abandoned({ state }: Run, tree: string, parent: string): Promise<string> {
  return makeCommit(state.repository, tree, [parent], "Abandoned work");
}

/** Makes the worktree of a run that has just arrived, with the files of `tree`. */
export async function checkOutAt({ worktree }: Run, tree: string): Promise<void> {
  await worktree.create();
  await worktree.reset(tree);
}

/** The files under `root` that the begun steps of these phases declare, or that Gatehouse writes for them. */
export function declaredFiles({ pipeline, state }: StoredRun, phases: PlannedPhase[], root: string): string[] {
  const patterns = begunIn(state, phases).map((node) => stepOf(pipeline, node)).flatMap((step) => {
    const { traits, reports } = kindOf(step);
    if (traits.ownCheckout) return [];
    // The copy of a plan counts too, so that it can be edited and is kept.
    const plan = step.tasks && isRunDocument(step.tasks.path) ? [escapeGlob(step.tasks.path)] : [];
    return [...step.contract.artifacts.map(({ path }) => path), ...plan, ...reports?.paths.map(escapeGlob) ?? []];
  });
  return [...new Set([...new Set(patterns)].flatMap((pattern) => expand(root, pattern)))];
}
