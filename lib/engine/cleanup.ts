import { existsSync } from "node:fs";
import { join } from "node:path";
import { deleteRefs } from "../git/commits.ts";
import { exclusively } from "../git/exclusive.ts";
import { checkoutsOf, originalOf, unregister } from "../git/linked.ts";
import type { Repository } from "../git/repository.ts";
import { branchOf, deliveryFolder, keptRefs, workFolder, worktreeFolder } from "../store/folders.ts";
import { namesIn, remove } from "../system/files.ts";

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
