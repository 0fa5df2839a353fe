import { existsSync } from "node:fs";
import { join } from "node:path";
import { deleteRefs, exclusively, makeCommit } from "../../git/commits.ts";
import { checkoutsOf, removeLinked } from "../../git/linked.ts";
import { branchTip } from "../../git/repository.ts";
import { workFolder } from "../../store/home.ts";
import type { State } from "../../store/state.ts";
import { namesIn, remove } from "../../system/files.ts";
import { currentTree } from "../history.ts";
import { deliveryFolder, keptRefs } from "../places.ts";
import type { Run } from "../run.ts";

/** What finds a run's checkouts and branch, even if its state cannot be read. */
export type Traces = Pick<State, "run_id" | "run_dir" | "worktree_path" | "branch"> & {
  repository: Pick<State["repository"], "root" | "git_dir">;
};

/** Ends a run without merging. Only `state.json` is left, with a last commit that holds the work. */
export async function discard(run: Run, status: "aborted" | "rejected"): Promise<void> {
  const { state } = run;
  state.last_commit = lastCommit(run);
  run.saveStatus(status, "decision");
  await removeAllButState(state);
}

/** Removes the checkouts of a run, and its branch unless the person has that checked out. */
export async function removeWorkspace(run: Traces, refs: string[] = []): Promise<void> {
  const { repository } = run;
  if (existsSync(repository.git_dir)) {
    for (const dir of [run.worktree_path, deliveryFolder(run)]) await removeLinked(repository, dir);
    const branch = `refs/heads/${run.branch}`;
    await exclusively(
      repository,
      () => deleteRefs(repository, checkoutsOf(repository, branch).length > 0 ? refs : [branch, ...refs]),
    );
  }
  remove(workFolder(run.run_id));
}

/** Removes all that a run has in the repository and on disk, except for `state.json`. */
export async function removeAllButState(run: Traces): Promise<void> {
  await removeWorkspace(run, [keptRefs(run)]);
  for (const name of namesIn(run.run_dir)) if (name !== "state.json") remove(join(run.run_dir, name));
}

function lastCommit(run: Run): string {
  const { state: { repository, branch, head }, worktree } = run;
  try {
    const parents = [...new Set([head, branchTip(repository, branch) ?? head])];
    return worktree.exists() ? makeCommit(repository, currentTree(run), parents, "Discarded work") : head;
  } catch {
    // Whatever state the worktree is in, the run can be discarded; its accepted steps are still in `head`.
    return head;
  }
}
