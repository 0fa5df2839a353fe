import { existsSync } from "node:fs";
import { join } from "node:path";
import { deleteRefs, holdObjects } from "../../git/commits.ts";
import { checkoutsOf, exclusively, originalOf, unregister } from "../../git/git_dirs.ts";
import type { Repository } from "../../git/repository.ts";
import { reduce } from "../../run/reduce.ts";
import type { Transition } from "../../run/transition.ts";
import { branchOf, deliveryFolder, keptRefs, stateRef, workFolder, worktreeFolder } from "../../store/folders.ts";
import { namesIn, remove } from "../../system/files.ts";
import { type OneAtATime, oneAtATime } from "../../system/lock.ts";
import type { Run } from "../run.ts";

// git's garbage collection removes what no ref leads to. So before the state names a commit or a tree, a ref does.

/** What this process has made the run's state ref lead to. */
const holdings = new WeakMap<Run, { hashes: Set<string>; commit: string[]; inTurn: OneAtATime }>();

/** Stores a change, once a ref leads to all that the state then names. */
export async function persistHeld(run: Run, change: Transition): Promise<void> {
  await hold(run, reduce(run.plan, run.state, change, run.state.created_at));
  run.persist(change);
}

/** Makes the run's state ref lead to every commit and tree that `named` has the hash of. */
export function hold(run: Run, named: unknown = run.state): Promise<void> {
  const held = holdings.get(run) ?? { hashes: new Set<string>(), commit: [], inTurn: oneAtATime() };
  holdings.set(run, held);
  return held.inTurn(async () => {
    const { repository } = run.state;
    const fresh = hashesIn(JSON.stringify([run.state, named]), repository.base).filter((hash) =>
      !held.hashes.has(hash)
    );
    if (fresh.length === 0) return;
    held.commit = [await holdObjects(repository, stateRef(run.dir), [...held.commit, ...fresh])];
    for (const hash of fresh) held.hashes.add(hash);
  });
}

/** The strings in some JSON that look like the hash `like`. This way no step's output needs to be understood. */
export function hashesIn(json: string, like: string): string[] {
  return json.match(new RegExp(`(?<=")[0-9a-f]{${like.length}}(?=")`, "g")) ?? [];
}

/** Whether the run's folder is a copy, and its worktree and branch belong to an original that is still there. */
export function isCopy(runDir: string, repository: Repository): boolean {
  return originalOf(repository, worktreeFolder(runDir)) !== null;
}

/** Removes the locks that a crash has left on a run's refs. Unless it `wasAtWork`, one on its branch is the person's. */
export function unlockRefs(runDir: string, repository: Repository, wasAtWork: boolean): void {
  if (isCopy(runDir, repository)) return;
  const kept = join(repository.git_dir, keptRefs(runDir));
  for (const name of namesIn(kept)) if (name.endsWith(".lock")) remove(join(kept, name));
  if (wasAtWork) remove(join(repository.git_dir, `refs/heads/${branchOf(runDir)}.lock`));
}

/** Removes the checkouts of a run, these refs, and its branch unless the person has that checked out. */
export async function removeWorkspace(runDir: string, repository: Repository, refs: string[] = []): Promise<void> {
  if (existsSync(repository.git_dir) && !isCopy(runDir, repository)) {
    for (const dir of [worktreeFolder(runDir), deliveryFolder(runDir)]) await unregister(repository, dir);
    const branch = `refs/heads/${branchOf(runDir)}`;
    await exclusively(repository, async () => {
      const isInUse = (await checkoutsOf(repository, branch)).length > 0;
      await deleteRefs(repository, isInUse ? refs : [branch, ...refs]);
    });
  }
  remove(workFolder(runDir));
}

/** Removes all that a run has in the repository and on disk, except for `state.json`. */
export async function removeAllButState(runDir: string, repository: Repository): Promise<void> {
  await removeWorkspace(runDir, repository, [keptRefs(runDir)]);
  for (const name of namesIn(runDir)) if (name !== "state.json") remove(join(runDir, name));
}
